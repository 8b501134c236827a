#include "ocl/api.hpp"

#include <fmt/format.h>

#include <opencv2/core/ocl.hpp>

#include "core/error.hpp"

namespace cvocl::ocl {

std::string error_name(cl_int status) {
  return fmt::format("{} ({})", cv::ocl::getOpenCLErrorString(status), status);
}

void check(cl_int status, std::string_view action) {
  if (status == CL_SUCCESS) return;
  throw DeviceError(fmt::format("OpenCL could not {}: {}", action, error_name(status)));
}

cl_context current_context() {
  return static_cast<cl_context>(cv::ocl::OpenCLExecutionContext::getCurrentRef().getContext().ptr());
}

cl_device_id current_device() {
  return static_cast<cl_device_id>(cv::ocl::OpenCLExecutionContext::getCurrentRef().getDevice().ptr());
}

cl_command_queue current_queue() {
  return static_cast<cl_command_queue>(cv::ocl::OpenCLExecutionContext::getCurrentRef().getQueue().ptr());
}

Shared<cl_event> mark() {
  cl_event event = nullptr;
  check(clEnqueueMarkerWithWaitList(current_queue(), 0, nullptr, &event), "queue a marker");
  return {event, clReleaseEvent};
}

void finish() {
  check(clFinish(current_queue()), "finish its work");
}

}  // namespace cvocl::ocl
