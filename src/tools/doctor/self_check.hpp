#pragma once

// Whether a device computes the CPU's pixels. Drivers are loaded in child processes only; see run_isolated.

#include <optional>
#include <string>
#include <vector>

#include "tools/doctor/checks.hpp"
#include "tools/doctor/setup.hpp"
#include "tools/json.hpp"
#include "tools/sampling.hpp"

namespace cvocl::tools {

struct Inventory {
  /// As `cvocl devices --json` lists them.
  Json platforms = Json::array();
  /// Those of them that the request names, as json_of(DeviceInfo) gives them.
  std::vector<Json> devices;
  /// Why there are none.
  std::string failure;
};

struct FinishedCheck {
  Check check;
  CheckResult result;
};

struct DeviceReport {
  std::vector<FinishedCheck> checks;
  /// A failure to open or to close the device.
  std::optional<CheckResult> fault;
};

struct SelfCheck {
  const SoundDriversOnly& drivers;
  double patience_seconds = 120;

  /// `request` is as for ocl::select_devices.
  [[nodiscard]] Inventory inventory(const std::string& request) const;
  /// Runs what choose_checks picks, in a process for each core. After a crash it goes on with the other
  /// subjects.
  [[nodiscard]] DeviceReport check(int device_index, const std::vector<Subject>& subjects,
                                   const std::function<Tuning(const ocl::DeviceInfo&)>& tuning_for,
                                   const Progress& progress) const;
};

}  // namespace cvocl::tools
