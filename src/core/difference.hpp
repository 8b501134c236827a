#pragma once

#include <opencv2/core/mat.hpp>

#include "core/stage.hpp"

namespace cvocl {

/// How two images of one shape differ.
struct Difference {
  /// The largest difference of any sample, on the 0..255 scale. A NaN facing a number counts as 255.
  double max_levels = 0;
  /// The share of pixels that differ at all.
  double differing_share = 0;
  bool within_tolerance = true;
};

Difference measure_difference(const cv::Mat& actual, const cv::Mat& expected,
                              const Tolerance& tolerance = {});

}  // namespace cvocl
