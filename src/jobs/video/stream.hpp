#pragma once

#include <functional>

#include "io/frames.hpp"
#include "jobs/runner.hpp"
#include "jobs/sequence.hpp"

namespace cvocl {

/// The pixels of a result are valid only during each call.
struct FrameSink {
  using Take = std::function<void(const Frame&, FrameResult&)>;

  /// Called by one thread at a time, in the source's order.
  Take in_order;
  /// Called before that, for several frames at once. It may be empty.
  Take at_once;
};

/// Filters a source's frames, as many at once as the runner has workers. After an interrupt or a failure,
/// every frame before it has reached the sink.
void run_stream(Runner& runner, FrameSource& source, Sequence& sequence, const FrameSink& sink);

}  // namespace cvocl
