#pragma once

#include "jobs/device_set.hpp"
#include "jobs/frame_memory.hpp"
#include "jobs/frame_task.hpp"
#include "jobs/worker_pool.hpp"

namespace cvocl {

/// Takes frames through their graphs on one of a Runner's threads.
class Worker {
 public:
  Worker(int index, const RunSettings& settings, WorkerPool& pool, DeviceSet& devices, FrameBudgets& budgets);

  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] const RunSettings& settings() const { return settings_; }
  [[nodiscard]] bool is_spare() const { return pool_.is_spare(index_); }

  FrameResult filter(const FrameTask& task);

  /// Waits for the devices to start. Null unless the job's JPEGs go to this worker's.
  DeviceLanes* lanes_for_batches();
  FairSemaphore& cores() { return pool_.cores(); }

 private:
  struct Run;

  const BackendChoice& wait_for_choice();
  ocl::Device* device_to_pin_for();
  /// Waits for the devices to start.
  bool maps_memory(const FrameTask& task);
  cv::Mat take_input(const Run& run);
  void take_outputs(Run& run, bool in_place);
  void execute(Run& run, GraphExecutor& executor);
  static void stream(Run& run, const Site& site);
  static void conclude(Run& run, const Execution& execution);
  void run_on_cpu(Run& run);
  void run_on_device(Run& run);
  /// Under `auto`, the CPU redoes a frame that the device fails on.
  void run_on_device_or_cpu(Run& run);

  int index_;
  const RunSettings& settings_;
  WorkerPool& pool_;
  DeviceSet& devices_;
  /// Whether the device has started, so that pinning a buffer does not wait for it.
  bool may_pin_;
  FrameMemory memory_;
  ExecutorCache cpu_executors_;
};

}  // namespace cvocl
