#pragma once

// What the library has asked of the OpenCL loader. The test program defines these calls, and passes them on.

#include <array>
#include <atomic>
#include <cstddef>

namespace cvocl::test {

struct OpenClCalls {
  std::atomic<int> builds = 0;
  std::atomic<int> pinned_buffers = 0;
  /// Between a buffer and the host.
  std::atomic<int> transfers = 0;
  /// Of the latest launch.
  std::array<std::atomic<std::size_t>, 2> group{};
  /// Makes every device say that it has memory of its own, as a discrete GPU does.
  std::atomic<bool> deny_unified_memory = false;
};

OpenClCalls& opencl_calls();

}  // namespace cvocl::test
