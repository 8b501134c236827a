#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <opencv2/core/ocl.hpp>
#include <optional>
#include <string>

#include "ocl/api.hpp"
#include "ocl/devices.hpp"

namespace cvocl::ocl {

using Context = cv::ocl::OpenCLExecutionContext;

/// OpenCV's context for the device, with a new queue. Throws DeviceError.
Context open_context(const DeviceInfo& device);

/// OpenCV prints a failed build's log on stdout, and has no switch against it. What the guard returns is held
/// during each build, so that a program can close its stdout for that long.
using BuildGuard = std::shared_ptr<void> (*)();
void set_build_guard(BuildGuard guard);

/// From now on `notice` is called, unless it is empty, before this thread builds a program. It may throw.
void notify_before_builds(std::function<void()> notice);

/// An opened device: its context and its compiled programs. Threads may share one, each through a Binding.
class Device {
 public:
  /// Turns on OpenCV's buffer pool, and compiles through OpenCV's disk cache. Throws DeviceError.
  explicit Device(DeviceInfo info);
  /// As a guest in another program's context: no setting changes, and since OpenCV would print, the driver
  /// compiles directly. Only the driver's own disk cache helps then.
  explicit Device(Context host);

  [[nodiscard]] const DeviceInfo& info() const { return info_; }
  [[nodiscard]] const Context& context() const { return context_; }

  /// The program for `source`, from memory, from a disk cache, or compiled now. The calling thread must be
  /// bound to this device. Throws BuildError.
  Program program(const std::string& source, const std::string& options = "");

 private:
  [[nodiscard]] Program build_in_driver(const std::string& source, const std::string& options) const;
  [[nodiscard]] Program build_in_opencv(const std::string& source, const std::string& options) const;

  DeviceInfo info_;
  Context context_;
  bool guest_ = false;
  /// Held during a build, which keeps no other thread from the programs that exist.
  std::mutex build_mutex_;
  /// Found out by the first build.
  std::optional<std::string> driver_options_;
  std::mutex programs_mutex_;
  std::map<std::string, Program> programs_;
};

/// While it lives, the UMats and OpenCL calls of this thread use another context and queue. A UMat belongs to
/// the context that it was made under.
class Binding {
 public:
  explicit Binding(const Context& context);
  /// With a new queue.
  explicit Binding(const Device& device) : Binding(device.context().cloneWithNewQueue()) {}
  /// Waits for the queue, since drivers crash when a process ends with work pending.
  ~Binding();
  Binding(const Binding&) = delete;
  Binding& operator=(const Binding&) = delete;

 private:
  Context previous_;
  bool was_on_;
};

}  // namespace cvocl::ocl
