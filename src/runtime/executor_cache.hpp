#pragma once

#include <memory>

#include "core/lru_cache.hpp"
#include "runtime/graph_executor.hpp"

namespace cvocl {

struct CacheKey {
  /// Its address tells one graph from another; Recipe::graph gives the same for the same shapes.
  SharedGraph graph;
  Backend backend = Backend::cpu;

  bool operator==(const CacheKey&) const = default;
};

/// One thread's executors for the graphs that it ran last. Compiled programs outlive them, in the device.
class ExecutorCache {
 public:
  ExecutorCache(ocl::Device* device, PlanOptions options, MemoryLimits limits, std::size_t capacity)
      : device_(device), options_(std::move(options)), limits_(limits), executors_(capacity) {}

  std::shared_ptr<GraphExecutor> find(const CacheKey& key) {
    return find(key, [](const Graph&) { return false; });
  }

  /// The same for a graph that takes the place of those that `is_outdated`, and of their buffers if it can.
  template <class Predicate>
  std::shared_ptr<GraphExecutor> find(const CacheKey& key, const Predicate& is_outdated) {
    return executors_.share(key, [&] {
      std::shared_ptr<GraphExecutor> old;
      executors_.erase_if([&](const CacheKey& other, const std::shared_ptr<GraphExecutor>& executor) {
        if (old || other.backend != key.backend || !is_outdated(*other.graph)) return false;
        old = executor;
        return true;
      });
      if (old && old->rebind(key.graph)) return old;
      // Room first, since together they may exceed the device's memory.
      old.reset();
      executors_.keep_latest(executors_.capacity() - 1);
      return std::make_shared<GraphExecutor>(key.graph, key.backend, device_, options_, limits_);
    });
  }

  /// Asks `unwanted` of each executor, from the latest to the oldest.
  template <class Predicate>
  void erase_if(Predicate unwanted) {
    executors_.erase_if(
        [&](const CacheKey&, const std::shared_ptr<GraphExecutor>& executor) { return unwanted(executor); });
  }

  void clear() { executors_.keep_latest(0); }

 private:
  ocl::Device* device_;
  PlanOptions options_;
  MemoryLimits limits_;
  LruCache<CacheKey, std::shared_ptr<GraphExecutor>> executors_;
};

}  // namespace cvocl
