#pragma once

// The raw OpenCL API, for what cv::ocl does not offer or does slowly.

#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>

namespace cvocl::ocl {

/// An OpenCL object that is released with its last copy.
template <class Handle>
using Shared = std::shared_ptr<std::remove_pointer_t<Handle>>;

using Program = Shared<cl_program>;

/// "CL_OUT_OF_RESOURCES (-5)"
std::string error_name(cl_int status);

/// Throws DeviceError unless `status` is success. `action` completes "OpenCL could not ...".
void check(cl_int status, std::string_view action);

/// What OpenCV has bound the calling thread to, which must be something.
cl_context current_context();
cl_device_id current_device();
cl_command_queue current_queue();

/// An event that completes when all that this thread's queue holds now has.
Shared<cl_event> mark();

/// Waits until this thread's queue is empty. Throws DeviceError if queued work failed.
void finish();

}  // namespace cvocl::ocl
