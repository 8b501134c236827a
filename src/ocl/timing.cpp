#include "ocl/timing.hpp"

#include <memory>
#include <opencv2/core/ocl.hpp>

#include "core/source.hpp"
#include "ocl/api.hpp"

namespace cvocl::ocl {
namespace {

using cv::ocl::OpenCLExecutionContext;
using Event = std::unique_ptr<std::remove_pointer_t<cl_event>, decltype(&clReleaseEvent)>;

class ProfilingScope {
 public:
  ProfilingScope() : previous_(OpenCLExecutionContext::getCurrentRef()) {
    finish();
    previous_.cloneWithNewQueue(previous_.getQueue().getProfilingQueue()).bind();
  }
  ~ProfilingScope() {
    clFinish(current_queue());
    previous_.bind();
  }
  ProfilingScope(const ProfilingScope&) = delete;
  ProfilingScope& operator=(const ProfilingScope&) = delete;

 private:
  OpenCLExecutionContext previous_;
};

Event mark() {
  cl_event event = nullptr;
  check(clEnqueueMarkerWithWaitList(current_queue(), 0, nullptr, &event), "queue a marker");
  return {event, clReleaseEvent};
}

cl_ulong nanoseconds_at(const Event& event) {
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

void finish() {
  check(clFinish(current_queue()), "finish its work");
}

double time_on_device(const std::function<void()>& enqueue) {
  const cv::UMat sink(1, 1, CV_32S);
  const ProfilingScope scope;
  give_host_a_head_start(sink);
  const Event start = mark();
  enqueue();
  const Event end = mark();
  finish();
  return static_cast<double>(nanoseconds_at(end) - nanoseconds_at(start)) / 1e6;
}

}  // namespace cvocl::ocl
