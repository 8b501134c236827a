#pragma once

// What a device costs before it computes anything. The calling thread must be bound to it.

#include <string>
#include <vector>

#include "ocl/device.hpp"
#include "tools/batches.hpp"

namespace cvocl::tools {

struct Transfer {
  std::string name;
  /// Moved in each direction. 0 for a latency.
  std::size_t bytes = 0;
  Timing time;

  [[nodiscard]] double gigabytes_per_second() const { return static_cast<double>(bytes) / time.median / 1e6; }
};

/// Uploads and downloads from pageable and pinned memory, both at once, a device copy, and launch latencies.
std::vector<Transfer> measure_transfers(ocl::Device& device);

/// The time for each of many launches of an empty kernel.
Timing measure_launch(ocl::Device& device);

/// Two ways to copy `bytes` within the device: the driver's, and a plain kernel.
std::vector<Batch> device_copies(ocl::Device& device, std::size_t bytes);

}  // namespace cvocl::tools
