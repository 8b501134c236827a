#include "ocl/device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <opencv2/core/bufferpool.hpp>

#include "ocl/build_error.hpp"
#include "ocl/builtins.hpp"
#include "ocl/compiler_noise.hpp"
#include "ocl/driver_use.hpp"
#include "ocl/pocl.hpp"
#include "ocl/rebinding.hpp"

namespace cvocl::ocl {
namespace {

// Nobody reads the warnings, and Clang has one for each wide vector that a function is passed.
constexpr const char* kBuildOptions = "-cl-std=CL1.2 -w ";

/// Each text of an expression is a program, so a process that runs for long may meet any number.
constexpr std::size_t kMostPrograms = 1024;

std::atomic<BuildGuard> build_guard = nullptr;
thread_local std::function<void()> build_notice;

std::string build_log(cl_program program, cl_device_id device) {
  std::size_t size = 0;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size);
  std::string log(size, '\0');
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log.data(), nullptr);
  return log;
}

struct BuildAttempt {
  Program program;
  cl_int status;
};

BuildAttempt try_build(const std::string& source, const std::string& options) {
  const char* text = source.c_str();
  cl_int status = CL_SUCCESS;
  cl_program handle = clCreateProgramWithSource(current_context(), 1, &text, nullptr, &status);
  check(status, "create a program");
  cl_device_id device = current_device();
  const std::shared_ptr<void> quiet = drop_compiler_counts();
  // Out of memory, LLVM throws through PoCL and leaves the program locked, so that releasing it would hang.
  status = clBuildProgram(handle, 1, &device, options.c_str(), nullptr, nullptr);
  return {{handle, clReleaseProgram}, status};
}

/// Once Clang has inlined a function, an older Mesa loses a struct that is passed to it by value in a loop,
/// in all turns but the last. This leaves the inlining to Mesa, which does it right. A newer one refuses the
/// option.
std::string options_for_driver(const DeviceInfo& device) {
  constexpr const char* kNoInlining = " -disable-llvm-passes";
  if (device.platform != "rusticl") return "";
  return try_build("kernel void nothing() {}", kNoInlining).status == CL_SUCCESS ? kNoInlining : "";
}

}  // namespace

Context open_context(const DeviceInfo& device) {
  try {
    const auto context = cv::ocl::Context::fromDevice(cv::ocl::Device::fromHandle(device.handle));
    return Context::create(context, context.device(0));
  } catch (const cv::Exception& error) {
    throw DeviceError(
        fmt::format("cannot open {}: {}; try another from `cvocl devices`", device.name, error.err));
  }
}

void set_build_guard(BuildGuard guard) {
  build_guard = guard;
}

void notify_before_builds(std::function<void()> notice) {
  build_notice = std::move(notice);
}

Device::Device(DeviceInfo info) : info_(std::move(info)), context_(open_context(info_)) {
  // OpenCV pools buffers on Intel devices only; elsewhere each of its temporaries is a driver allocation.
  const Binding binding(context_);
  constexpr std::uint64_t kLargestPool = std::uint64_t{1} << 30;
  cv::ocl::getOpenCLAllocator()->getBufferPoolController()->setMaxReservedSize(
      std::min(kLargestPool, info_.global_memory / 8));
  // Once it has compiled, PoCL takes a tenth of a second to free a context's library of built-in functions.
  static std::atomic<cl_context> never_freed = nullptr;
  if (cl_context none = nullptr;
      ends_with_devices && is_pocl_cpu(info_) && never_freed.compare_exchange_strong(none, current_context()))
    clRetainContext(never_freed);
}

Device::Device(Context host)
    : info_(describe_device(host.getDevice().ptr())), context_(std::move(host)), guest_(true) {}

Program Device::program(const std::string& source, const std::string& options) {
  const std::string key = options + "\n" + source;
  const auto find = [&] {
    const std::scoped_lock lock(programs_mutex_);
    const auto found = programs_.find(key);
    return found != programs_.end() ? found->second : nullptr;
  };
  if (Program known = find()) return known;
  if (build_notice) build_notice();
  const std::scoped_lock building(build_mutex_);
  if (Program known = find()) return known;
  if (!driver_options_) driver_options_ = options_for_driver(info_);
  const std::string all_options = kBuildOptions + options + *driver_options_;
  // To hand OpenCV a binary to keep, PoCL would compile each kernel a second time. It has a cache of its own.
  Program built = guest_ || is_pocl_cpu(info_) ? build_in_driver(source, all_options)
                                               : build_in_opencv(source, all_options);
  const std::scoped_lock lock(programs_mutex_);
  if (programs_.size() == kMostPrograms) programs_.clear();
  return programs_.emplace(key, std::move(built)).first->second;
}

Program Device::build_in_driver(const std::string& source, const std::string& options) const {
  if (builds_without_builtins(info_)) {
    const BuildAttempt lean = try_build(builtin_declarations(source) + source, options + kWithoutBuiltins);
    if (lean.status == CL_SUCCESS) return lean.program;
  }
  // PoCL fails with no reason when another process writes the same program to its cache at that moment.
  constexpr int kAttempts = 8;
  for (int attempt = 1;; ++attempt) {
    const auto [program, status] = try_build(source, options);
    if (status == CL_SUCCESS) return program;
    const std::string log = build_log(program.get(), current_device());
    if (attempt == kAttempts || !gives_no_reason(log, source))
      throw BuildError(info_.name, source, log, status);
  }
}

Program Device::build_in_opencv(const std::string& source, const std::string& options) const {
  // A named source is what OpenCV caches on disk. It keeps one text for each name, so the name is a hash.
  const std::string name = fmt::format("{:016x}", std::hash<std::string>()(options + source));
  const BuildGuard guard = build_guard;
  const std::shared_ptr<void> guarded = guard != nullptr ? guard() : nullptr;
  const std::shared_ptr<void> quiet = drop_compiler_counts();
  std::string log;
  const cv::ocl::Program built(cv::ocl::ProgramSource("cvocl", name, source, ""), options, log);
  if (auto* handle = static_cast<cl_program>(built.ptr())) {
    clRetainProgram(handle);
    return {handle, clReleaseProgram};
  }
  // With no reason, the status is all there is to tell, and OpenCV keeps that to itself.
  if (gives_no_reason(log, source)) return build_in_driver(source, options);
  throw BuildError(info_.name, source, log);
}

Binding::Binding(const Context& context)
    : previous_(Context::getCurrentRef()), was_on_(!previous_.empty() && cv::ocl::useOpenCL()) {
  context.bind();
}

Binding::~Binding() {
  clFinish(current_queue());
  rebind(previous_, was_on_);
}

void rebind(Context& previous, bool was_on) {
  if (previous.empty()) {
    // Left to the thread's exit, the queue would be released after the driver's own thread-local data.
    Context::getCurrentRef().release();
    cv::ocl::setUseOpenCL(false);
    return;
  }
  previous.bind();
  // The thread's switch and that of its context differ once another thread has used the switch.
  if (const bool context_on = previous.useOpenCL(); context_on != was_on) {
    cv::ocl::setUseOpenCL(was_on);
    previous.setUseOpenCL(context_on);
  }
}

}  // namespace cvocl::ocl
