#include "jobs/device_lanes.hpp"

#include <algorithm>

#include "codecs/codec_check.hpp"
#include "ocl/mapping.hpp"
#include "runtime/host.hpp"

namespace cvocl {

DeviceLanes::DeviceLanes(std::shared_ptr<ocl::Device> device, int callers, PlanOptions options,
                         MemoryLimits limits)
    : device_(std::move(device)),
      options_(std::move(options)),
      limits_(limits),
      is_limited_(limits.total < device_->info().global_memory) {
  const ocl::DeviceInfo& facts = device_->info();
  // A user's limit goes to one executor whole. Otherwise there are two a lane: landscape and portrait.
  const int lanes = is_limited_ ? 1 : facts.unified_memory ? std::min(callers, 2) : callers;
  const std::size_t executors = is_limited_ || callers == 1 ? 1 : 2;
  if (!is_limited_) limits_.total = facts.global_memory * 9 / 10 / (lanes * executors);
  limits_.allocation = std::min<std::size_t>(limits.allocation, facts.max_allocation);
  for (int i = 0; i < lanes; ++i) {
    lanes_.emplace_back([executors, this](const std::stop_token& stop) {
      Lane lane(*device_, options_, limits_, executors);
      serve(stop, lane);
    });
  }
}

const DeviceLanes::Batches& DeviceLanes::batches() {
  // Four 4K frames. More are no faster on an H100.
  constexpr std::size_t kUsualBytes = std::size_t{800} << 20;
  std::call_once(batches_checked_, [&] {
    const Target target = target_of(*info_);
    const std::size_t most_bytes = std::min(
        {is_limited_ ? limits_.total : limits_.total / 2, limits_.allocation, ocl::Trip::kMostBytes});
    batches_ = {target,     options_,
                most_bytes, std::min(most_bytes, kUsualBytes),
                &trials_,   DeviceCodec(target, trials_)};
    batches_->fault = check_codec(batches_->codec, target, [&](const auto& work) { run_trip(work); });
  });
  return *batches_;
}

ocl::Trip DeviceLanes::new_trip() {
  // Each core may have a trip of its own, which is more than a user's limit allows for.
  static const std::size_t kShareOfCore = usable_memory() / 8 / usable_cores();
  const bool maps = ocl::maps_memory(*info_) && !is_limited_;
  return {info_->unified_memory || maps ? nullptr : device_.get(), batches().usual_bytes,
          maps ? std::min(kShareOfCore, batches().most_bytes) : 0};
}

void DeviceLanes::run(const Work& work) {
  run_on_lane([&](Lane& lane) {
    if (is_limited_) lane.site.release();
    work(lane);
  });
}

void DeviceLanes::run_apart(const std::function<void(const Site&)>& work) {
  const Site site{device_.get(), options_, limits_};
  if (is_limited_) {
    return run([&](Lane& lane) {
      lane.executors.clear();
      work(site);
    });
  }
  const ocl::Binding binding(*device_);
  work(site);
}

void DeviceLanes::run_trip(const std::function<void(ocl::TripSite&)>& work) {
  run_on_lane([&](Lane& lane) {
    if (is_limited_) lane.executors.clear();
    work(lane.site);
  });
}

void DeviceLanes::run_on_lane(const Work& work) {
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
    lane.site.release();
    binding.reset();
  };
  while (true) {
    std::unique_lock lock(mutex_);
    if (!arrived_.wait(lock, stop, [&] { return !requests_.empty(); })) break;
    Request request = std::move(requests_.front());
    requests_.pop_front();
    lock.unlock();
    try {
      if (!binding) binding.emplace(*device_);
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
