#pragma once

#include <vector>

#include "core/stage.hpp"

namespace cvocl {

/// A colour look-up table: a curve for each channel, or a cube. Colours are RGB, with white at 1.
struct ColourTable {
  bool is_cube = false;
  /// The entries along a curve or along each edge of the cube; at least 2.
  int size = 0;
  /// In a cube, red varies fastest.
  std::vector<cv::Vec3f> entries;
  /// The inputs that the first and the last entry stand for.
  cv::Vec3f domain_min{0, 0, 0};
  cv::Vec3f domain_max{1, 1, 1};

  /// Interpolates linearly along curves and tetrahedrally in a cube. Inputs are clamped to the domain.
  [[nodiscard]] cv::Vec3f look_up(const cv::Vec3f& colour) const;
};

/// The result is colour, also for a gray input.
Stage colour_table_stage(const Shape& input, ColourTable table);

/// For 8-bit images. `table` has 256 entries with the result's colour channels, in the image's order.
Stage lookup_stage(const Shape& input, const cv::Mat& table);

}  // namespace cvocl
