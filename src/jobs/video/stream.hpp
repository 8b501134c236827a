#pragma once

#include <functional>
#include <optional>

#include "io/frames.hpp"
#include "jobs/worker.hpp"

namespace cvocl {

/// Filters a source's frames, as many at once as the runner has workers, and writes them in order. `written`
/// is told of each, by one thread at a time. After an interrupt or a failure, every frame before it has been
/// written.
void run_stream(Runner& runner, FrameSource& source, FrameSink& sink, const SharedChain& chain,
                const std::function<void(const Frame&, const FrameReport&)>& written = {});

}  // namespace cvocl
