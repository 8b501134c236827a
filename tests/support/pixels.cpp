#include "support/pixels.hpp"

#include <opencv2/core.hpp>

#include "core/difference.hpp"

namespace cvocl::test {

testing::AssertionResult same_pixels(const cv::Mat& actual, const cv::Mat& expected,
                                     const Tolerance& tolerance) {
  const Shape shape = Shape::of(expected);
  if (Shape::of(actual) != shape) {
    return testing::AssertionFailure() << to_string(Shape::of(actual)) << " instead of " << to_string(shape);
  }
  const Difference difference = measure_difference(actual, expected, tolerance);
  if (difference.within_tolerance) return testing::AssertionSuccess();

  cv::Mat1f got;
  cv::Mat1f wanted;
  actual.reshape(1).convertTo(got, CV_32F);
  expected.reshape(1).convertTo(wanted, CV_32F);
  auto failure = testing::AssertionFailure()
                 << to_string(shape) << ": " << difference.differing_share * 100
                 << "% of pixels differ, by up to " << difference.max_levels << " levels";
  for (int y = 0; y < got.rows; ++y) {
    for (int i = 0; i < got.cols; ++i) {
      if (std::abs(got(y, i) - wanted(y, i)) <= tolerance.levels * shape.level()) continue;
      return failure << "; first at x=" << i / shape.channels << " y=" << y << " channel "
                     << i % shape.channels << ": " << got(y, i) << " instead of " << wanted(y, i);
    }
  }
  return failure;
}

}  // namespace cvocl::test
