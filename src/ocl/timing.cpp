#include "ocl/timing.hpp"

#include "core/source.hpp"
#include "ocl/device.hpp"

namespace cvocl::ocl {
namespace {

cl_ulong nanoseconds_at(const Shared<cl_event>& event) {
  cl_ulong time = 0;
  check(clGetEventProfilingInfo(event.get(), CL_PROFILING_COMMAND_END, sizeof time, &time, nullptr),
        "read an event's time");
  return time;
}

/// Keeps a GPU busy while the host queues the work to be timed, so that the GPU never waits for the host.
void give_host_a_head_start(const cv::UMat& sink) {
  if (cv::ocl::Device::getDefault().type() == cv::ocl::Device::TYPE_CPU) return;
  static const cv::ocl::ProgramSource kSource("cvocl", "delay", kernel_file("lib/delay.cl").text, "");
  std::size_t one = 1;
  cv::ocl::Kernel("delay", kSource).args(cv::ocl::KernelArg::PtrWriteOnly(sink)).run(1, &one, &one, false);
}

}  // namespace

double time_on_device(const std::function<void()>& enqueue) {
  const cv::UMat sink(1, 1, CV_32S);
  finish();
  const Context& current = Context::getCurrentRef();
  const Binding profiling(current.cloneWithNewQueue(current.getQueue().getProfilingQueue()));
  give_host_a_head_start(sink);
  const auto start = mark();
  enqueue();
  const auto end = mark();
  finish();
  return static_cast<double>(nanoseconds_at(end) - nanoseconds_at(start)) / 1e6;
}

}  // namespace cvocl::ocl
