#include "api/frame_sequence.hpp"

#include <fmt/format.h>

namespace cvocl::api {

FrameSequence::~FrameSequence() {
  if (queue_) clFinish(queue_.get());
}

void FrameSequence::lend(const Graph& graph, Ports& ports, const QueueChoice& queue) {
  cl_context context = queue.on_cpu() ? nullptr : ocl::current_context();
  if (latest_ && context != context_) {
    throw UsageError(
        "the frames before ran on another backend or device, which keeps them; run there, or call "
        "Chain::reset");
  }
  context_ = context;
  if (context != nullptr && queue_.get() != ocl::current_queue()) {
    if (queue_) ocl::check(clFinish(queue_.get()), "finish the frame before");
    clRetainCommandQueue(ocl::current_queue());
    queue_ = {ocl::current_queue(), clReleaseCommandQueue};
  }
  try {
    history_.lend(graph, ports);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}, or call Chain::reset", error.what()));
  }
}

void FrameSequence::remember(const Graph& graph, Ports& ports, const Readings& readings, Latest call) {
  history_.remember(graph, ports, readings);
  latest_ = std::move(call);
}

}  // namespace cvocl::api
