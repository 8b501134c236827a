#pragma once

#include <array>
#include <opencv2/core/mat.hpp>

#include "core/shape.hpp"

namespace cvocl {

/// `picture` in another shape: scaled, converted, and over `background` (RGB, 0..255) where alpha has to go.
cv::Mat conformed(const cv::Mat& picture, const Shape& shape, const std::array<int, 3>& background);

}  // namespace cvocl
