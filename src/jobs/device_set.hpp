#pragma once

#include <functional>
#include <future>
#include <memory>
#include <vector>

#include "jobs/device_lanes.hpp"
#include "jobs/run_settings.hpp"
#include "runtime/backend_choice.hpp"

namespace cvocl {

/// A job's devices, which start and close in the background.
class DeviceSet {
 public:
  /// `settings` must outlive it. `started` is called once they have, or have failed to.
  DeviceSet(const RunSettings& settings, BackendChoice choice, int workers, std::function<void()> started);

  [[nodiscard]] bool is_starting() const;
  /// The choice once it is known which devices exist. Waits for them; throws DeviceError if they were
  /// required and did not start.
  const BackendChoice& choice();
  /// The device of a worker, or null on the cpu backend. It waits likewise.
  DeviceLanes* lanes_for(int worker);
  /// No frame may be filtered then or later.
  void close();

 private:
  void start(const RunSettings& settings, int workers);

  BackendChoice choice_;
  std::vector<std::unique_ptr<DeviceLanes>> devices_;
  std::shared_future<void> started_;
  std::future<void> closed_;
};

}  // namespace cvocl
