#pragma once

// The OpenCL contexts that the library works in. All chains and threads share them and their programs.

#include <memory>

#include "ocl/device.hpp"
#include "plan/plan.hpp"

namespace cvocl::api {

/// The device with this index in `cvocl devices`.
const ocl::DeviceInfo& device_at(int index);

/// The index of the best device. Throws DeviceError if there is none.
int default_device();

/// The calling thread's context, which must not be empty.
std::shared_ptr<ocl::Device> callers_device();

/// One context for each device, opened on first use and never closed. Throws DeviceError.
std::shared_ptr<ocl::Device> opened_device(int index);

/// Whether opened_device() has succeeded, so that the drivers are loaded.
bool has_opened_device();

/// What `cvocl tune` had found for the device when this process first asked. A stale or damaged file gives
/// nothing.
Tuning tuning_of(const ocl::DeviceInfo& device);

}  // namespace cvocl::api
