#pragma once

#include <functional>
#include <set>

#include "core/error.hpp"
#include "jobs/runner.hpp"

namespace cvocl {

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
  /// With transfers, but without waiting for the device to start or for a free lane.
  double filter_seconds = 0;

  /// The names of the stages that umat or tuned left to the CPU.
  [[nodiscard]] std::set<std::string> stages_on_cpu(const ParsedChain& chain) const;
};

/// One of a Runner's threads, with the buffers that it reuses.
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
  [[nodiscard]] bool is_spare() const { return index_ >= runner_.workers_; }

  /// Has `fill` write a frame into this worker's buffer, and filters it. The input may be overwritten, and
  /// `fill` is then called again if the CPU has to redo it. `backend` replaces the runner's for this frame;
  /// only a runner that has a device can give umat or tuned.
  Result filter(const SharedChain& chain, const Shape& shape, FrameTime time, const Fill& fill,
                std::optional<Backend> backend = {});

 private:
  struct Bound {
    SharedChain chain;
    Shape input;
    Shape output;
    bool runs_on_cpu = true;
  };

  void bind(const SharedChain& chain, const Shape& shape);
  [[nodiscard]] bool has_large_frame() const;
  /// A large frame or a spare worker's waits here for room in its memory budget.
  void reserve_frame();
  void release_reserved_frame();
  const Execution& execute(StripExecutor& executor, const cv::Mat& input, FrameTime time, cv::Mat& output);
  void run_on_device(const cv::Mat& input, FrameTime time, Result& result);
  /// This worker's device. Null on the cpu backend. Waits for it to start.
  DeviceLanes* lanes();
  ocl::Device* device_to_pin_for();
  void refuse_cpu_stages(const ParsedChain& chain, const FrameReport& report) const;

  Runner& runner_;
  int index_;
  /// Whether the device has started, so that pinning a buffer does not wait for it.
  bool may_pin_;
  Bound bound_;
  FrameBuffer input_;
  FrameBuffer output_;
  MemoryBudget* budget_ = nullptr;
  std::size_t reserved_ = 0;
  ExecutorCache cpu_executors_;
};

}  // namespace cvocl
