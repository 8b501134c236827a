#pragma once

// From the many ways that files store pixels to the few that filters take.

#include <optional>

#include "io/still/libvips.hpp"

namespace cvocl {

/// Gray or RGB, with alpha or without, in 8-bit, 16-bit or float samples. Throws vips::VError.
vips::VImage with_plain_pixels(const vips::VImage& image, Warnings& warnings);

/// What the file itself stores for white, where that is not the white of the plain samples. NaN where those
/// are not the file's times any factor.
std::optional<double> stored_white(const vips::VImage& image);

/// How stored pixels become upright: transposed first, then mirrored.
struct Turn {
  bool transpose = false;
  bool mirror_x = false;
  bool mirror_y = false;

  bool operator==(const Turn&) const = default;

  static Turn of(const vips::VImage& image);

  /// Puts a band of stored rows, which starts at row `top`, in its place in the upright image.
  void place(const cv::Mat& band, int top, cv::Mat& upright) const;
};

}  // namespace cvocl
