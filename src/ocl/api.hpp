#pragma once

// The raw OpenCL API, for what cv::ocl does not offer or does slowly.

#include <CL/cl.h>

#include <string>
#include <string_view>

namespace cvocl::ocl {

/// "CL_OUT_OF_RESOURCES (-5)"
std::string error_name(cl_int status);

/// Throws DeviceError unless `status` is success. `action` completes "OpenCL could not ...".
void check(cl_int status, std::string_view action);

/// The calling thread's queue. A Binding must be alive.
cl_command_queue current_queue();

}  // namespace cvocl::ocl
