#pragma once

// The one way from a decoder through the engine to an encoder. Each worker thread takes a frame the whole
// way, in buffers of its own, so memory is bounded by the number of workers. Workers share the devices.

#include <atomic>
#include <condition_variable>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "pipeline/backend_choice.hpp"
#include "pipeline/device_lanes.hpp"
#include "pipeline/frame_buffer.hpp"

namespace cvocl {

struct RunSettings {
  /// None for `auto`.
  std::optional<Backend> backend;
  /// For ocl::select_devices.
  std::string device;
  /// Whether a stage of umat or tuned that runs on the CPU is a DeviceError.
  bool strict = false;
  PlanOptions plan;
  MemoryLimits limits;
  /// If set, it gives the plan's tuning for each device that starts.
  std::function<Tuning(const ocl::DeviceInfo&)> tuning_for;
  /// Whether workers move to pinned buffers after their first frame.
  bool pin = true;
};

/// The chain does not fit one image, as with a crop outside it. Other images may be fine.
class MisfitError : public UsageError {
 public:
  using UsageError::UsageError;
};

/// How one frame was filtered, and what that took.
struct FrameReport {
  Backend backend = Backend::cpu;
  /// Null on the cpu backend.
  std::shared_ptr<const ocl::DeviceInfo> device;
  Execution execution;
  double decode_seconds = 0;
  /// With transfers and the wait for a lane, but not for the device to start.
  double filter_seconds = 0;

  /// The names of the stages that umat or tuned left to the CPU.
  [[nodiscard]] std::set<std::string> stages_on_cpu(const ParsedChain& chain) const;
};

class Worker;

class Runner {
 public:
  /// Returns at once. Devices start in the background, while the first frames are decoded.
  Runner(RunSettings settings, BackendChoice choice, int workers);

  /// Calls `work` on each worker's thread and waits. Once one throws, stopping() is true, and the exception
  /// is passed on.
  void run(const std::function<void(Worker&)>& work);
  /// Whether workers should take no more frames: one has failed, or the user has interrupted.
  [[nodiscard]] bool stopping() const;

  /// The choice once it is known which devices exist. Waits for them; throws DeviceError if they were
  /// required and did not start.
  const BackendChoice& choice();

 private:
  friend class Worker;

  void start_devices();
  /// Keeps the large frames in flight from filling the host's memory together.
  void reserve(std::size_t bytes);
  void unreserve(std::size_t bytes);

  RunSettings settings_;
  BackendChoice choice_;
  int workers_;
  std::atomic<bool> failed_ = false;
  std::mutex memory_mutex_;
  std::condition_variable memory_freed_;
  std::size_t reserved_ = 0;
  std::vector<std::unique_ptr<DeviceLanes>> devices_;
  std::shared_future<void> started_;
};

class Worker {
 public:
  using Fill = std::function<void(cv::Mat& pixels)>;
  struct Result {
    /// Valid until the worker's next frame.
    cv::Mat pixels;
    FrameReport report;
  };

  Worker(Runner& runner, int index);
  ~Worker();
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  [[nodiscard]] int index() const { return index_; }

  /// Has `fill` write a frame into this worker's buffer, and filters it. A large frame gives up its input as
  /// it goes, and `fill` is called again if the CPU has to redo it. `backend` replaces the runner's for this
  /// frame; only a runner that has a device can give umat or tuned.
  Result filter(const SharedChain& chain, const Shape& shape, Moment moment, const Fill& fill,
                std::optional<Backend> backend = {});
  /// Frees the buffers if they hold a large frame, whose result is then no longer valid.
  void release_large_frame();

 private:
  struct Bound {
    SharedChain chain;
    Shape input;
    Shape output;
    bool runs_on_cpu = true;
  };

  void bind(const SharedChain& chain, const Shape& shape);
  /// This worker's device. Null on the cpu backend. Waits for it to start.
  DeviceLanes* lanes();
  ocl::Device* device_to_pin_for();
  void refuse_cpu_stages(const ParsedChain& chain, const FrameReport& report) const;

  Runner& runner_;
  int index_;
  int frames_ = 0;
  Bound bound_;
  FrameBuffer input_;
  FrameBuffer output_;
  std::size_t reserved_ = 0;
  ExecutorCache cpu_executors_;
};

}  // namespace cvocl
