#pragma once

// The OpenCL contexts that the library works in. All chains and threads share them and their programs.

#include <memory>

#include "ocl/device.hpp"

namespace cvocl::api {

/// The device with this index in `cvocl devices`.
const ocl::DeviceInfo& device_at(int index);

/// The index of the best device. Throws DeviceError if there is none.
int default_device();

/// The calling thread's context, which must not be empty.
std::shared_ptr<ocl::Device> callers_device();

/// One context for each device, opened on first use and never closed. Throws DeviceError.
std::shared_ptr<ocl::Device> opened_device(int index);

}  // namespace cvocl::api
