#pragma once

// The geometry of the live window, which its controls and its drawing share.

#include <opencv2/core/types.hpp>
#include <string>
#include <vector>

#include "core/param.hpp"

namespace cvocl {

/// One number of a chain.
struct Slider {
  std::size_t link = 0;
  Param param;
  /// Its place in a vector parameter.
  int component = 0;
  /// "blur sigma"
  std::string label;
  /// The parameter's own, or for one that takes any number, a range around its first value.
  double min = 0;
  double max = 1;

  /// From 0 to 1 along the track, which is logarithmic where the range spans two decades or more.
  [[nodiscard]] double position_of(double value) const;
  [[nodiscard]] double value_at(double position) const;
};

/// Where things are in the window.
struct ViewLayout {
  /// A large picture is scaled down to fit a laptop's screen, and a small one enlarged by a whole factor.
  ViewLayout(cv::Size image, std::size_t sliders);

  cv::Size canvas;
  cv::Rect picture;
  /// The lines of figures.
  cv::Rect status;
  std::vector<cv::Rect> tracks;
};

}  // namespace cvocl
