#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <future>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "codecs/batch.hpp"
#include "ocl/staging.hpp"
#include "runtime/executor_cache.hpp"

namespace cvocl {

/// What one of a device's threads keeps from frame to frame.
struct Lane {
  Lane(ocl::Device& device, const PlanOptions& options, const MemoryLimits& limits, std::size_t capacity)
      : executors(&device, options, limits, capacity), staging(device), site(device) {}

  ExecutorCache executors;
  ocl::Staging staging;
  ocl::TripSite site;
};

/// A device and the few threads that drive it. Each has its own queue and buffers, so one frame uploads
/// while another is computed and a third downloads.
class DeviceLanes {
 public:
  using Work = std::function<void(Lane&)>;

  /// `callers` is how many calls of run() are to be served at once.
  DeviceLanes(std::shared_ptr<ocl::Device> device, int callers, PlanOptions options, MemoryLimits limits);

  ocl::Device& device() { return *device_; }
  /// For reports, which outlive the device.
  [[nodiscard]] const std::shared_ptr<const ocl::DeviceInfo>& info() const { return info_; }
  /// Waits for a free lane, runs `work` on it, and passes on what it throws.
  void run(const Work& work);
  /// For work that spends most of its time off the device. It has a queue of its own on the calling thread,
  /// unless the user has limited the memory.
  void run_apart(const std::function<void(const Site&)>& work);

  /// What batches need to know of the device.
  struct Batches {
    Target target;
    PlanOptions options;
    /// The device memory that one may take, and that at which it takes no further image.
    std::size_t most_bytes = 0;
    std::size_t usual_bytes = 0;
    ocl::ProgramTrials* trials = nullptr;
    DeviceCodec codec;
    /// From check_codec(). A device with one gets no JPEG work.
    std::optional<std::string> fault;
  };
  /// The first call checks the codec.
  const Batches& batches();
  /// True once, so that a job says once why its JPEGs stay on the CPU.
  bool is_first_to_warn() { return !has_warned_.exchange(true); }
  ocl::Trip new_trip();
  void run_trip(const std::function<void(ocl::TripSite&)>& work);

 private:
  struct Request {
    const Work* work;
    std::promise<void> done;
  };

  void run_on_lane(const Work& work);
  void serve(const std::stop_token& stop, Lane& lane);

  std::shared_ptr<ocl::Device> device_;
  std::shared_ptr<const ocl::DeviceInfo> info_ = std::make_shared<const ocl::DeviceInfo>(device_->info());
  PlanOptions options_;
  MemoryLimits limits_;
  /// Whether the user has limited the memory, so that a lane keeps only what it used last.
  bool is_limited_;
  ocl::ProgramTrials trials_{[this](const auto& work) { run_trip(work); }};
  std::once_flag batches_checked_;
  std::optional<Batches> batches_;
  std::atomic<bool> has_warned_ = false;
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<Request> requests_;
  std::vector<std::jthread> lanes_;
};

}  // namespace cvocl
