#pragma once

// Moving pictures: what jobs/video/stream.hpp takes frames from.

#include <any>
#include <functional>
#include <opencv2/core/mat.hpp>
#include <optional>

#include "core/shape.hpp"

namespace cvocl {

struct Frame {
  Shape shape;
  FrameTime time;
  /// Writes the pixels into a reused buffer of that shape. Several frames do this at once, so copying and
  /// converting belong here and not in FrameSource::next.
  std::function<void(cv::Mat& pixels)> fill;
  /// Whatever the sink needs from the source, such as a timestamp.
  std::any tag;
};

class FrameSource {
 public:
  virtual ~FrameSource() = default;
  /// None at the end. Called by one thread at a time, and only when a buffer is free: a file waits for a slow
  /// chain, and a camera can give its newest frame.
  virtual std::optional<Frame> next() = 0;
};

}  // namespace cvocl
