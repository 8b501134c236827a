#pragma once

// Differences between two chains' results, where one may be gray and the other the same gray in colour.

#include <opencv2/core/mat.hpp>

#include "core/difference.hpp"

namespace cvocl::tools {

/// Whether size, depth and alpha agree, as the two functions below need.
bool are_comparable(const Shape& one, const Shape& other);

Difference difference_between(const cv::Mat& actual, const cv::Mat& reference,
                              const Tolerance& tolerance = {});

/// Black, with each differing pixel from yellow (least) to red (most).
cv::Mat draw_difference(const cv::Mat& actual, const cv::Mat& reference);

}  // namespace cvocl::tools
