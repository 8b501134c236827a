#pragma once

#include <functional>
#include <optional>
#include <string>

#include "ocl/devices.hpp"
#include "runtime/sections.hpp"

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
  /// Where JPEG is decoded and encoded. None for `auto`.
  std::optional<RanOn> codec_on;
  MemoryLimits limits;
  /// If set, it gives the plan's tuning for each device that starts.
  std::function<Tuning(const ocl::DeviceInfo&)> tuning_for;
  Transfers transfers = Transfers::pinned;
  /// Whether a result may take its input's place, which halves the memory to map and to pin.
  bool in_place = false;
  /// How many further workers may step in for those that wait for the device to start. Their frames stay
  /// within a memory budget.
  int spare_workers = 0;
  /// Whether all workers use the first device, as frames that depend on each other must.
  bool one_device = false;

  /// Whether a JPEG that the device cannot take is a DeviceError.
  [[nodiscard]] bool insists_on_device_codec() const { return strict && codec_on == RanOn::device; }
};

}  // namespace cvocl
