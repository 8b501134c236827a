#include "support/extreme_pictures.hpp"

#include <functional>
#include <opencv2/core.hpp>

namespace cvocl::test {
namespace {

/// A sample from 0 to 1.
using Pattern = std::function<double(int x, int y)>;

Pattern constant(double value) {
  return [value](int, int) { return value; };
}

Pattern inverse(const Pattern& pattern) {
  return [pattern](int x, int y) { return 1 - pattern(x, y); };
}

cv::Mat drawn(const Shape& shape, const Pattern& colour, const Pattern& alpha) {
  cv::Mat picture(shape.size(), CV_64FC(shape.channels));
  for (int y = 0; y < shape.height; ++y) {
    for (int x = 0; x < shape.width; ++x) {
      for (int c = 0; c < shape.channels; ++c) {
        picture.ptr<double>(y, x)[c] = (c < shape.colour_channels() ? colour : alpha)(x, y);
      }
    }
  }
  picture.convertTo(picture, shape.cv_depth(), shape.white());
  return picture;
}

}  // namespace

std::vector<NamedPicture> extreme_pictures(const Shape& shape) {
  const cv::Point middle(shape.width / 2, shape.height / 2);
  const double least_step = shape.depth == Depth::u8 ? 1.0 / 255 : 1.0 / 65535;
  cv::RNG rng(1);
  // Each sample is drawn anew, so colours are saturated, and a window meets most combinations of signs.
  const Pattern noise = [&](int, int) { return rng.uniform(0, 2); };
  const Pattern step_across = [&](int x, int) { return x > middle.x; };
  const Pattern step_down = [&](int, int y) { return y > middle.y; };
  const Pattern checkerboard = [](int x, int y) { return (x + y) % 2; };
  const Pattern dot = [&](int x, int y) { return cv::Point(x, y) == middle; };

  std::vector<NamedPicture> pictures;
  const auto add = [&](const char* name, const Pattern& colour, const Pattern& alpha = constant(1)) {
    pictures.push_back({name, drawn(shape, colour, alpha)});
  };
  add("black", constant(0));
  add("mid-gray", constant(0.5));
  add("white", constant(1));
  add("a step up across", step_across);
  add("a step down across", inverse(step_across));
  add("a step up downward", step_down);
  add("a step down downward", inverse(step_down));
  add("a diagonal step", [&](int x, int y) { return x + y > middle.x + middle.y; });
  add("a checkerboard", checkerboard);
  add("upright stripes", [](int x, int) { return x / 2 % 2; });
  add("level stripes", [](int, int y) { return y % 2; });
  add("a white dot", dot);
  add("a black dot", inverse(dot));
  add("noise", noise);
  add("the two brightest values", [&](int x, int y) { return 1 - least_step * checkerboard(x, y); });
  if (shape.has_alpha()) {
    add("transparent noise", noise, constant(0));
    add("barely visible noise", noise, constant(least_step));
    add("noise with noise for alpha", noise, noise);
    add("white with one opaque dot", constant(1), dot);
  }
  return pictures;
}

}  // namespace cvocl::test
