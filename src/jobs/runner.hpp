#pragma once

// The one way from a decoder through the engine to an encoder. Each worker thread takes a frame the whole
// way, in buffers of its own, so memory is bounded by the number of workers. Workers share the devices.

#include <atomic>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "jobs/device_lanes.hpp"
#include "jobs/memory_budget.hpp"
#include "jobs/turns.hpp"
#include "runtime/backend_choice.hpp"

namespace cvocl {

/// How frames reach a device that has memory of its own.
enum class Transfers {
  /// From ordinary memory, which is slow but needs nothing prepared.
  direct,
  /// Copied through a pinned buffer for each of the device's lanes.
  staged,
  /// Each worker moves to pinned buffers of its own once the device has started.
  pinned,
};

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
  Transfers transfers = Transfers::pinned;
  /// Whether a result may take its input's place, which halves the memory to map and to pin.
  bool in_place = false;
  /// How many further workers may step in for those that wait for the device to start. Their frames stay
  /// within a
  /// memory budget.
  int spare_workers = 0;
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

  /// Closes the devices in the background, while the last frames are encoded. No frame may be filtered then
  /// or later.
  void close_devices();

 private:
  friend class Worker;

  void start_devices();
  [[nodiscard]] bool is_starting() const;
  void run_worker(int index);
  /// For a worker that is about to wait for the device. It does nothing once the first frame has come back.
  void call_in_spare();

  RunSettings settings_;
  BackendChoice choice_;
  int workers_;
  const std::function<void(Worker&)>* work_ = nullptr;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
  std::mutex spares_mutex_;
  std::vector<std::jthread> spares_;
  bool takes_spares_ = false;
  Turns turns_;
  MemoryBudget large_frames_;
  MemoryBudget spare_frames_;
  std::vector<std::unique_ptr<DeviceLanes>> devices_;
  std::shared_future<void> started_;
  std::future<void> closed_;
};

}  // namespace cvocl
