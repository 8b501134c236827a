#include "jobs/live/live_layout.hpp"

#include <algorithm>
#include <cmath>

namespace cvocl {
namespace {

bool is_logarithmic(const Slider& slider) {
  return slider.min == 0 ? slider.max >= 1000 : slider.min > 0 && slider.max >= 100 * slider.min;
}

/// A value on the scale that is even along the track.
double scaled(const Slider& slider, double value) {
  return !is_logarithmic(slider) ? value : slider.min == 0 ? std::log1p(value) : std::log(value);
}

}  // namespace

double Slider::position_of(double value) const {
  if (max <= min) return 0;
  const double start = scaled(*this, min);
  return (scaled(*this, std::clamp(value, min, max)) - start) / (scaled(*this, max) - start);
}

double Slider::value_at(double position) const {
  const double even = std::lerp(scaled(*this, min), scaled(*this, max), std::clamp(position, 0.0, 1.0));
  return !is_logarithmic(*this) ? even : min == 0 ? std::expm1(even) : std::exp(even);
}

ViewLayout::ViewLayout(cv::Size image, std::size_t sliders) {
  constexpr int kLeastWidth = 640;
  constexpr int kStatusHeight = 68;
  constexpr int kRowHeight = 24;
  const double room = std::min(1280.0 / image.width, 720.0 / image.height);
  const double enlarged = std::floor(std::min(double(kLeastWidth) / image.width, 480.0 / image.height));
  const double scale = std::min(room, std::max(1.0, enlarged));
  const cv::Size shown(std::max(1, cvRound(image.width * scale)), std::max(1, cvRound(image.height * scale)));
  // The least height leaves room for the help.
  const cv::Size area(std::max(shown.width, kLeastWidth), std::max(shown.height, 280));
  picture = {cv::Point((area.width - shown.width) / 2, (area.height - shown.height) / 2), shown};
  status = {0, area.height, area.width, kStatusHeight};
  const int count = static_cast<int>(sliders);
  const int columns = count > 4 && area.width >= 2 * kLeastWidth - 200 ? 2 : 1;
  const int rows = (count + columns - 1) / columns;
  const int column_width = area.width / columns;
  for (int i = 0; i < count; ++i) {
    tracks.emplace_back(i / rows * column_width + 200, status.br().y + i % rows * kRowHeight,
                        column_width - 320, kRowHeight);
  }
  canvas = {area.width, status.br().y + rows * kRowHeight + 6};
}

}  // namespace cvocl
