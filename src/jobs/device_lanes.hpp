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

#include "jobs/executor_cache.hpp"
#include "jobs/frame_buffer.hpp"
#include "ocl/device.hpp"

namespace cvocl {

/// What one of a device's threads keeps from frame to frame.
class Lane {
 public:
  Lane(ocl::Device& device, ExecutorCache cache) : executors(std::move(cache)), device_(device) {}

  /// Runs an executor that can_run_in_place() by way of a pinned buffer. A driver copies ordinary memory
  /// through buffers of its own, but one frame at a time and while the other lanes spin.
  const Execution& run_staged(StripExecutor& executor, const cv::Mat& input, cv::Mat& output, FrameTime time);

  void clear();

  ExecutorCache executors;

 private:
  ocl::Device& device_;
  FrameBuffer staging_;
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

  void serve(const std::stop_token& stop, Lane lane);

  ocl::Device device_;
  std::shared_ptr<const ocl::DeviceInfo> info_ = std::make_shared<const ocl::DeviceInfo>(device_.info());
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<Request> requests_;
  std::vector<std::jthread> lanes_;
};

}  // namespace cvocl
