#pragma once

// The arithmetic of `project`.

#include <span>
#include <string>
#include <vector>

#include "core/filter.hpp"

namespace cvocl {

/// An image that takes in one frame after another.
struct Accumulator {
  /// Its filter gets the frame, and under their names what it and the accumulators before it held so far.
  std::string name;
  Filter filter;
  double initial = 0;
};

std::vector<Accumulator> accumulators_for(const std::string& method);

/// The projection, in the frames' type, from the accumulators after `frames` frames.
cv::Mat finish_projection(std::span<const cv::Mat> accumulators, std::size_t frames, const Shape& shape);

}  // namespace cvocl
