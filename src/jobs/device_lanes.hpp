#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "ocl/staging.hpp"
#include "runtime/executor_cache.hpp"

namespace cvocl {

/// What one of a device's threads keeps from frame to frame.
struct Lane {
  Lane(ocl::Device& device, const PlanOptions& options, const MemoryLimits& limits, std::size_t capacity)
      : executors(&device, options, limits, capacity), staging(device) {}

  ExecutorCache executors;
  ocl::Staging staging;
};

/// A device and the few threads that drive it. Each has its own queue and buffers, so one frame uploads
/// while another is computed and a third downloads.
class DeviceLanes {
 public:
  using Work = std::function<void(Lane&)>;

  /// `callers` is how many threads will call run(). Throws DeviceError.
  DeviceLanes(ocl::DeviceInfo info, int callers, const PlanOptions& options, MemoryLimits limits);

  ocl::Device& device() { return device_; }
  /// For reports, which outlive the device.
  [[nodiscard]] const std::shared_ptr<const ocl::DeviceInfo>& info() const { return info_; }
  /// Waits for a free lane, runs `work` on it, and passes on what it throws.
  void run(const Work& work);

 private:
  struct Request {
    const Work* work;
    std::promise<void> done;
  };

  void serve(const std::stop_token& stop, Lane& lane);

  ocl::Device device_;
  std::shared_ptr<const ocl::DeviceInfo> info_ = std::make_shared<const ocl::DeviceInfo>(device_.info());
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<Request> requests_;
  std::vector<std::jthread> lanes_;
};

}  // namespace cvocl
