#pragma once

#include <fmt/format.h>

#include "core/error.hpp"
#include "core/shape.hpp"

namespace cvocl {

/// For filters that count or number all of an image's pixels in an int, as OpenCV's calls do too.
inline void require_countable(const Shape& image) {
  constexpr int kMostMegapixels = 2000;
  if (cv::Size2d(image.size()).area() <= kMostMegapixels * 1e6) return;
  throw UsageError(fmt::format("{}x{} is over this filter's limit of {} megapixels; crop or resize first",
                               image.width, image.height, kMostMegapixels));
}

}  // namespace cvocl
