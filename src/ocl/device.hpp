#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <opencv2/core/ocl.hpp>
#include <string>

#include "ocl/devices.hpp"

namespace cvocl::ocl {

/// OpenCV prints a failed build's log on stdout, and has no switch against it. What the guard returns is held
/// during each build, so that a program can close its stdout for that long.
using BuildGuard = std::shared_ptr<void> (*)();
void set_build_guard(BuildGuard guard);

/// An opened device: its context and its compiled programs. Threads may share one, each through a Binding.
class Device {
 public:
  /// Throws DeviceError.
  explicit Device(DeviceInfo info);

  [[nodiscard]] const DeviceInfo& info() const { return info_; }

  /// The program for `source`, from memory, from the disk cache, or compiled now. The calling thread must be
  /// bound to this device. Throws BuildError.
  cv::ocl::Program program(const std::string& source, const std::string& options = "");

 private:
  friend class Binding;

  DeviceInfo info_;
  cv::ocl::OpenCLExecutionContext context_;
  std::mutex programs_mutex_;
  std::map<std::string, cv::ocl::Program> programs_;
};

/// While it lives, the UMats and OpenCL calls of this thread use `device`, on a queue of their own. A UMat
/// belongs to the device that it was made under, and must be released before the Binding.
class Binding {
 public:
  explicit Binding(Device& device);
  /// Waits for the queue, since drivers crash when a process ends with work pending.
  ~Binding();
  Binding(const Binding&) = delete;
  Binding& operator=(const Binding&) = delete;

 private:
  cv::ocl::OpenCLExecutionContext previous_;
};

}  // namespace cvocl::ocl
