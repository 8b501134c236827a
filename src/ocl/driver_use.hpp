#pragma once

#include <atomic>

namespace cvocl::ocl {

/// Whether a driver's code may have run in this process. A signal handler may ask.
inline std::atomic<bool> has_loaded_drivers = false;

/// For a program that ends soon after it closes its devices, and so need not wait for a driver to tidy up.
inline std::atomic<bool> ends_with_devices = false;

}  // namespace cvocl::ocl
