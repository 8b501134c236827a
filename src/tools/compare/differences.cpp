#include "tools/compare/differences.hpp"

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>

namespace cvocl::tools {
namespace {

/// `image` with its gray spread over three channels if `other` has colour.
cv::Mat with_colour_of(const cv::Mat& other, const cv::Mat& image) {
  if (image.channels() >= other.channels()) return image;
  cv::Mat colour(image.size(), other.type());
  const int from_to[]{0, 0, 0, 1, 0, 2, 1, 3};
  cv::mixChannels(&image, 1, &colour, 1, from_to, colour.channels());
  return colour;
}

cv::Mat draw_gaps(const cv::Mat& actual, const cv::Mat& reference) {
  const Shape shape = Shape::of(reference);
  const double largest = measure_difference(actual, reference).max_levels;
  cv::Mat picture = cv::Mat::zeros(shape.size(), CV_8UC3);
  cv::Mat ours;
  cv::Mat theirs;
  for (int y = 0; y < shape.height; ++y) {
    actual.row(y).convertTo(ours, CV_32F, 1 / shape.level());
    reference.row(y).convertTo(theirs, CV_32F, 1 / shape.level());
    cv::patchNaNs(ours, -255);
    cv::patchNaNs(theirs, -255);
    for (int x = 0; x < shape.width; ++x) {
      float gap = 0;
      for (int c = 0; c < shape.channels; ++c) {
        gap = std::max(gap, std::abs(ours.ptr<float>(0, x)[c] - theirs.ptr<float>(0, x)[c]));
      }
      if (gap > 0)
        picture.at<cv::Vec3b>(y, x) = {255, cv::saturate_cast<uchar>(255 * (1 - gap / largest)), 0};
    }
  }
  return picture;
}

}  // namespace

bool are_comparable(const Shape& one, const Shape& other) {
  return one.as_colour() == other.as_colour();
}

Difference difference_between(const cv::Mat& actual, const cv::Mat& reference, const Tolerance& tolerance) {
  return measure_difference(with_colour_of(reference, actual), with_colour_of(actual, reference), tolerance);
}

cv::Mat draw_difference(const cv::Mat& actual, const cv::Mat& reference) {
  return draw_gaps(with_colour_of(reference, actual), with_colour_of(actual, reference));
}

}  // namespace cvocl::tools
