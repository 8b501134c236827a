#pragma once

#include <list>
#include <memory>

#include "runtime/strips.hpp"

namespace cvocl {

/// Shared, since its address tells one chain from another. To change a chain, make a new one.
using SharedChain = std::shared_ptr<const ParsedChain>;

/// One thread's executors for the shapes it saw last. Compiled programs outlive them, in the device.
class ExecutorCache {
 public:
  ExecutorCache(ocl::Device* device, PlanOptions options, MemoryLimits limits, std::size_t capacity)
      : device_(device), options_(std::move(options)), limits_(limits), capacity_(capacity) {}

  StripExecutor& find(const SharedChain& chain, const Shape& input, Backend backend) {
    for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
      if (entry->chain != chain || entry->input != input || entry->backend != backend) continue;
      entries_.splice(entries_.begin(), entries_, entry);
      return entry->executor;
    }
    if (entries_.size() == capacity_) entries_.pop_back();
    entries_.push_front({chain, input, backend, {*chain, input, backend, device_, options_, limits_}});
    return entries_.front().executor;
  }

  void clear() { entries_.clear(); }

 private:
  struct Entry {
    SharedChain chain;
    Shape input;
    Backend backend;
    StripExecutor executor;
  };

  ocl::Device* device_;
  PlanOptions options_;
  MemoryLimits limits_;
  std::size_t capacity_;
  std::list<Entry> entries_;
};

}  // namespace cvocl
