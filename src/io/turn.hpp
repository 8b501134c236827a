#pragma once

#include <opencv2/core/mat.hpp>

namespace cvocl {

/// How stored pixels become upright: transposed first, then mirrored.
struct Turn {
  bool transpose = false;
  bool mirror_x = false;
  bool mirror_y = false;

  bool operator==(const Turn&) const = default;

  /// From an EXIF orientation, 1..8.
  static Turn of(int exif);

  /// Puts a band of stored rows, which starts at row `top`, in its place in the upright image.
  void place(const cv::Mat& band, int top, cv::Mat& upright) const;
};

}  // namespace cvocl
