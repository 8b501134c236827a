#pragma once

// What the filters that move pixels share.

#include "core/stage.hpp"

namespace cvocl {

constexpr int kLongestSide = 1'000'000;

/// Rounds as cv::resize does, but never to nothing. What does not grow is never refused.
cv::Size checked_size(cv::Size2d wanted, const Shape& input);

/// A small picture says nothing of a change of size. Resampling costs about a nanosecond a sample.
CpuTraits resampling_traits(const Shape& input, cv::Size2d output);

/// `count` indices from `first` on, or the same backwards.
std::vector<int> index_run(int first, int count, bool backwards = false);

}  // namespace cvocl
