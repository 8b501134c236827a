#include "jobs/device_lanes.hpp"

#include <algorithm>

namespace cvocl {

DeviceLanes::DeviceLanes(ocl::DeviceInfo info, int callers, const PlanOptions& options, MemoryLimits limits)
    : device_(std::move(info)) {
  const ocl::DeviceInfo& facts = device_.info();
  // A user's limit goes to one executor whole. Otherwise there are two a lane: landscape and portrait.
  const bool limited = limits.total < facts.global_memory;
  const int lanes = limited ? 1 : std::min(callers, facts.unified_memory ? 2 : 3);
  const std::size_t executors = limited || callers == 1 ? 1 : 2;
  if (!limited) limits.total = facts.global_memory * 9 / 10 / (lanes * executors);
  limits.allocation = std::min<std::size_t>(limits.allocation, facts.max_allocation);
  for (int i = 0; i < lanes; ++i) {
    lanes_.emplace_back([=, this](const std::stop_token& stop) {
      Lane lane(device_, options, limits, executors);
      serve(stop, lane);
    });
  }
}

void DeviceLanes::run(const Work& work) {
  std::future<void> done;
  {
    const std::scoped_lock lock(mutex_);
    done = requests_.emplace_back(Request{&work}).done.get_future();
  }
  arrived_.notify_one();
  done.get();
}

void DeviceLanes::serve(const std::stop_token& stop, Lane& lane) {
  std::optional<ocl::Binding> binding;
  const auto clear = [&] {
    lane.executors.clear();
    lane.staging.release();
    binding.reset();
  };
  while (true) {
    std::unique_lock lock(mutex_);
    if (!arrived_.wait(lock, stop, [&] { return !requests_.empty(); })) break;
    Request request = std::move(requests_.front());
    requests_.pop_front();
    lock.unlock();
    try {
      if (!binding) binding.emplace(device_);
      (*request.work)(lane);
      request.done.set_value();
    } catch (...) {
      // The next frame starts with a new queue and new buffers.
      clear();
      request.done.set_exception(std::current_exception());
    }
  }
  clear();
}

}  // namespace cvocl
