#pragma once

#include <memory>
#include <optional>

#include "api/arrays.hpp"
#include "core/shape.hpp"
#include "graph/recipe.hpp"
#include "runtime/ports.hpp"

namespace cvocl::api {

/// Where a call runs. With neither member, on the CPU.
struct Site {
  /// The calling thread's cl_command_queue.
  void* callers_queue = nullptr;
  /// The index of a device that the thread is not bound to.
  std::optional<int> other_device;

  [[nodiscard]] bool on_cpu() const { return callers_queue == nullptr && !other_device; }
  bool operator==(const Site&) const = default;
};

/// A chain made ready for one shape at one site. It serves one call at a time, from any thread at that site.
class Setup {
 public:
  /// Waits for its queued work.
  virtual ~Setup() = default;

  [[nodiscard]] virtual Shape output() const = 0;
  virtual void run(Array& input, Array& output, FrameTime time) = 0;
  /// The part of its device's memory that it holds, from 0 to 1.
  [[nodiscard]] virtual double memory_share() const = 0;
};

/// Throws UsageError if the chain does not suit the shape, DeviceError, or ocl::BuildError.
std::unique_ptr<Setup> make_setup(const SharedGraph& graph, std::vector<Port> pictures, const Site& site);

}  // namespace cvocl::api
