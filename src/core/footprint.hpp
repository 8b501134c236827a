#pragma once

#include <functional>
#include <optional>

#include "core/step.hpp"

namespace cvocl {

/// How some rows of a stage's output are made by themselves: `steps` turn an image that holds just
/// `input_rows` into just those rows, with the pixels that they have in the whole result.
struct Band {
  cv::Range input_rows;
  Steps steps;
};

/// Which input rows a stage needs for which output rows. By default it needs the whole image.
struct Footprint {
  /// For a stage that leaves rows where they are: how many it reads above and below each.
  std::optional<int> halo;
  /// For one that moves them, as crop and resize do.
  std::function<Band(cv::Range output_rows)> band;

  static Footprint same_row() { return {0}; }
  static Footprint around(int rows) { return {rows}; }
  static Footprint in_bands(std::function<Band(cv::Range)> band) { return {std::nullopt, std::move(band)}; }
};

}  // namespace cvocl
