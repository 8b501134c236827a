#pragma once

// PoCL's device for the CPU, which is what a machine with no GPU has.

#include <mutex>
#include <string_view>

#include "ocl/devices.hpp"

namespace cvocl::ocl {

constexpr std::string_view kPoclPlatform = "Portable Computing Language";

bool is_pocl_cpu(const DeviceInfo& device);

/// Whether ocl/builtins.hpp can take the place of its header.
bool builds_without_builtins(const DeviceInfo& device);

/// Kernels are queued while one lives. Before version 6, PoCL miscounts the users of a kernel's code when two
/// queues run it on grids of different sizes, and aborts. There, a turn first waits for the queue that had
/// the last one. On any other driver it does nothing.
class LaunchTurn {
 public:
  LaunchTurn();

 private:
  std::unique_lock<std::recursive_mutex> lock_;
};

}  // namespace cvocl::ocl
