#include "ocl/device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <opencv2/core/bufferpool.hpp>

#include "ocl/api.hpp"
#include "ocl/build_error.hpp"

namespace cvocl::ocl {
namespace {

// Without -w, PoCL counts its warnings about wide vectors aloud on stderr.
constexpr const char* kBuildOptions = "-cl-std=CL1.2 -w";

std::atomic<BuildGuard> build_guard = nullptr;

/// OpenCV keeps the status to itself, so a source that failed is built once more.
cl_int status_of_building(const std::string& source, const cv::ocl::Context& context) {
  const char* text = source.c_str();
  cl_int status = CL_SUCCESS;
  cl_program program =
      clCreateProgramWithSource(static_cast<cl_context>(context.ptr()), 1, &text, nullptr, &status);
  if (status != CL_SUCCESS) return status;
  status = clBuildProgram(program, 0, nullptr, kBuildOptions, nullptr, nullptr);
  clReleaseProgram(program);
  return status == CL_SUCCESS ? CL_BUILD_PROGRAM_FAILURE : status;
}

}  // namespace

void set_build_guard(BuildGuard guard) {
  build_guard = guard;
}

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

cv::ocl::Program Device::program(const std::string& source, const std::string& options) {
  const std::string key = options + "\n" + source;
  const std::scoped_lock lock(programs_mutex_);
  if (const auto found = programs_.find(key); found != programs_.end()) return found->second;

  // A named source is what OpenCV caches on disk. It keeps one text for each name, so the name is a hash.
  const std::string name = fmt::format("{:016x}", std::hash<std::string>()(key));
  std::string log;
  const BuildGuard guard = build_guard;
  const std::shared_ptr<void> guarded = guard != nullptr ? guard() : nullptr;
  cv::ocl::Program program(cv::ocl::ProgramSource("cvocl", name, source, ""), kBuildOptions + (" " + options),
                           log);
  if (program.ptr() == nullptr) {
    const bool silent = log.find_first_not_of(" \r\n") == std::string::npos;
    throw BuildError(info_.name, source, log,
                     silent ? status_of_building(source, context_.getContext()) : CL_BUILD_PROGRAM_FAILURE);
  }
  return programs_.emplace(key, std::move(program)).first->second;
}

Binding::Binding(Device& device) : previous_(cv::ocl::OpenCLExecutionContext::getCurrentRef()) {
  device.context_.cloneWithNewQueue().bind();
}

Binding::~Binding() {
  clFinish(current_queue());
  if (previous_.empty()) {
    // Left to the thread's exit, the queue would be released after the driver's own thread-local data.
    cv::ocl::OpenCLExecutionContext::getCurrentRef().release();
    cv::ocl::setUseOpenCL(false);
  } else {
    previous_.bind();
  }
}

}  // namespace cvocl::ocl
