#include "ocl/device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <opencv2/core/bufferpool.hpp>

#include "ocl/api.hpp"
#include "ocl/build_error.hpp"

namespace cvocl::ocl {

Device::Device(DeviceInfo info) : info_(std::move(info)) {
  try {
    const auto context = cv::ocl::Context::fromDevice(cv::ocl::Device::fromHandle(info_.handle));
    context_ = cv::ocl::OpenCLExecutionContext::create(context, context.device(0));
    // OpenCV pools buffers on Intel devices only; elsewhere each of its temporaries is a driver allocation.
    const Binding binding(*this);
    constexpr std::uint64_t kLargestPool = std::uint64_t{1} << 30;
    cv::ocl::getOpenCLAllocator()->getBufferPoolController()->setMaxReservedSize(
        std::min(kLargestPool, info_.global_memory / 8));
  } catch (const cv::Exception& error) {
    throw DeviceError(
        fmt::format("cannot open {}: {}; try another from `cvocl devices`", info_.name, error.err));
  }
}

cv::ocl::Program Device::program(const std::string& source) {
  const std::scoped_lock lock(programs_mutex_);
  if (const auto found = programs_.find(source); found != programs_.end()) return found->second;

  // A named source is what OpenCV caches on disk. It keeps one text for each name, so the name is a hash.
  const std::string name = fmt::format("{:016x}", std::hash<std::string>()(source));
  std::string log;
  // Without -w, PoCL counts its warnings about wide vectors aloud on stderr.
  cv::ocl::Program program(cv::ocl::ProgramSource("cvocl", name, source, ""), "-cl-std=CL1.2 -w", log);
  if (program.ptr() == nullptr) throw BuildError(info_.name, log);
  return programs_.emplace(source, std::move(program)).first->second;
}

Binding::Binding(Device& device) : previous_(cv::ocl::OpenCLExecutionContext::getCurrentRef()) {
  device.context_.cloneWithNewQueue().bind();
}

Binding::~Binding() {
  clFinish(current_queue());
  if (previous_.empty()) {
    cv::ocl::setUseOpenCL(false);
  } else {
    previous_.bind();
  }
}

}  // namespace cvocl::ocl
