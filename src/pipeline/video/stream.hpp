#pragma once

#include <functional>
#include <optional>

#include "io/frames.hpp"
#include "pipeline/runner.hpp"

namespace cvocl {

/// What to do with a frame.
struct Recipe {
  SharedChain chain;
  /// By default the runner's.
  std::optional<Backend> backend;
};

/// Filters a source's frames, as many at once as the runner has workers, and writes them in order. `recipe`
/// is asked for each frame and `written` is told of each, both by one thread at a time. After an interrupt or
/// a failure, every frame before it has been written.
void run_stream(Runner& runner, FrameSource& source, FrameSink& sink, const std::function<Recipe()>& recipe,
                const std::function<void(const Frame&, const FrameReport&)>& written = {});

}  // namespace cvocl
