#pragma once

#include <opencv2/core/mat.hpp>

#include "core/shape.hpp"

namespace cvocl {

/// A repeatable, photo-like picture: smooth areas, sharp edges and grain. Its alpha, if any, has clear,
/// opaque and partly covered areas.
cv::Mat test_picture(const Shape& shape, unsigned seed = 1);

}  // namespace cvocl
