#pragma once

// Where a call runs.

#include <atomic>
#include <optional>

#include "core/lru_cache.hpp"
#include "cvocl/cvocl.hpp"
#include "runtime/backend_choice.hpp"

namespace cvocl::api {

/// With neither member, the CPU.
struct QueueChoice {
  /// The calling thread's cl_command_queue.
  void* callers_queue = nullptr;
  /// The index of a device that the thread is not bound to, on which the library makes a queue.
  std::optional<int> other_device;

  [[nodiscard]] bool on_cpu() const { return callers_queue == nullptr && !other_device; }
  bool operator==(const QueueChoice&) const = default;
};

/// For any backend but `fastest`. Throws UsageError if UMats are not on `device`, and DeviceError if there is
/// none.
QueueChoice choose_queue(Chain::Backend backend, std::optional<int> device, bool on_umats);

/// Backend::fastest for the calls of one chain. Threads may share one.
class FastestBackend {
 public:
  /// `cpu` or `tuned`.
  Chain::Backend choose(const SharedGraph& graph, CallOutline call);

 private:
  static constexpr std::size_t kMostCosts = 16;

  LruCache<SharedGraph, CpuCost> costs_{kMostCosts};
  std::atomic<std::size_t> calls_before_start_ = 0;
};

}  // namespace cvocl::api
