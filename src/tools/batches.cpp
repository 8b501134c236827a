#include "tools/batches.hpp"

#include <algorithm>
#include <cmath>

#include "ocl/timing.hpp"

namespace cvocl::tools {
namespace {

// The one wait at a batch's end costs 5 to 20 microseconds, which is under 1% of this.
constexpr double kBatchMs = 5;
// Drivers block once about a thousand commands are pending.
constexpr double kLongestBatch = 400;
// What a slow host can queue within the head start that timing by events gives it.
constexpr int kLongestEventBatch = 20;

}  // namespace

Batch opencl_batch(std::function<void()> enqueue) {
  return [enqueue = std::move(enqueue)](int count, Clock clock) {
    const auto enqueue_all = [&] {
      for (int i = 0; i < count; ++i) enqueue();
    };
    if (clock == Clock::events) return ocl::time_on_device(enqueue_all) / count;
    return elapsed_ms([&] {
             enqueue_all();
             ocl::finish();
           }) /
           count;
  };
}

Trial batch_trial(Batch batch, double call_ms) {
  return [batch = std::move(batch), call_ms]() mutable {
    const auto count = static_cast<int>(std::clamp(std::ceil(kBatchMs / call_ms), 1.0, kLongestBatch));
    call_ms = batch(count, Clock::host);
    return std::vector{call_ms, batch(std::min(count, kLongestEventBatch), Clock::events)};
  };
}

Trial batch_trial(Batch batch) {
  batch(1, Clock::host);
  const double call_ms = batch(1, Clock::host);
  return batch_trial(std::move(batch), call_ms);
}

}  // namespace cvocl::tools
