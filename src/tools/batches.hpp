#pragma once

// Every peer on a device is timed the same way: a batch of launches, then one wait, divided by their count.

#include <functional>

#include "tools/sampling.hpp"

namespace cvocl::tools {

enum class Clock { host, events };

/// Queues some work `count` times, waits, and returns the milliseconds for each.
using Batch = std::function<double(int count, Clock clock)>;

/// For work that `enqueue` puts on this thread's OpenCL queue.
Batch opencl_batch(std::function<void()> enqueue);

/// A trial whose times are by the host's clock and by events. `call_ms` is roughly what one call takes.
Trial batch_trial(Batch batch, double call_ms);
/// The same, after a call to warm up and one to find `call_ms`.
Trial batch_trial(Batch batch);

}  // namespace cvocl::tools
