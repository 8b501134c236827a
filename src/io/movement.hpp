#pragma once

#include <opencv2/core/types.hpp>
#include <optional>

namespace cvocl {

/// How the pixels of one image became those of another.
struct Movement {
  /// Of positions that count from the corner. None if no affine map says where they go.
  std::optional<cv::Matx23d> map;
  cv::Size from;
  cv::Size to;

  bool operator==(const Movement&) const = default;
  [[nodiscard]] bool is_none() const { return map == cv::Matx23d::eye() && from == to; }

  // The rest needs a map.

  [[nodiscard]] cv::Point2d of(cv::Point2d point) const {
    const cv::Vec2d moved = *map * cv::Vec3d(point.x, point.y, 1);
    return {moved[0], moved[1]};
  }
  /// The upright box around the moved one, as far as it lies in the result.
  [[nodiscard]] cv::Rect2d of(const cv::Rect2d& box) const;
  /// The way back.
  [[nodiscard]] cv::Matx33d inverse() const;
  /// The result's pixels in a unit of length, across and down, given the input's.
  [[nodiscard]] cv::Vec2d density(cv::Vec2d before) const;
  /// The same movement for positions that run from 0 to 1 in each image.
  [[nodiscard]] Movement in_fractions() const;
  /// Whether it only scales and shifts.
  [[nodiscard]] bool keeps_axes() const {
    return map && (*map)(0, 1) == 0 && (*map)(1, 0) == 0 && (*map)(0, 0) > 0 && (*map)(1, 1) > 0;
  }
  /// Whether it only scales the whole image, within a pixel.
  [[nodiscard]] bool keeps_frame() const {
    return keeps_axes() && of(cv::Point2d()) == cv::Point2d() &&
           cv::norm(of(cv::Point2d(from.width, from.height)) - cv::Point2d(to.width, to.height)) < 1;
  }
};

}  // namespace cvocl
