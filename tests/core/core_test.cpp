#include <gtest/gtest.h>

#include <limits>

#include "core/difference.hpp"
#include "core/error.hpp"
#include "core/param.hpp"
#include "core/suggest.hpp"
#include "core/test_picture.hpp"

namespace cvocl {
namespace {

TEST(Shape, RefusesTypesThatFiltersDoNotTake) {
  EXPECT_EQ(to_string(Shape::of(cv::Mat(2, 3, CV_16UC4), ChannelOrder::bgr)), "3x2 BGRA 16-bit");
  EXPECT_THROW(Shape::of(cv::Mat(2, 3, CV_64F)), UsageError);
  EXPECT_THROW(Shape::of(cv::Mat(2, 3, CV_8UC(5))), UsageError);
}

TEST(Number, IsFiniteAndFillsTheText) {
  EXPECT_EQ(parse_number("+1.5e1"), 15);
  EXPECT_EQ(parse_number("-.5"), -0.5);
  for (const char* text : {"", "1,5", "2px", "nan", "inf", "1e999", "+-1"})
    EXPECT_FALSE(parse_number(text)) << text;
}

TEST(Suggestion, NamesOnlyACloseChoice) {
  const std::vector<std::string> choices{"sobel", "scharr", "threshold"};
  EXPECT_EQ(did_you_mean("Soble", choices), ". Did you mean \"sobel\"?");
  EXPECT_EQ(did_you_mean("thresh", choices), ". Did you mean \"threshold\"?");
  EXPECT_EQ(did_you_mean("emboss", choices), "");
}

TEST(Difference, CountsPixelsAndMeasuresOnThe255Scale) {
  const cv::Mat3w expected(2, 2, {1000, 1000, 1000});
  cv::Mat3w actual = expected.clone();
  actual(1, 0) = {1000, 1514, 999};
  const Difference difference = measure_difference(actual, expected, Tolerance::one_level());
  EXPECT_EQ(difference.max_levels, 2);
  EXPECT_EQ(difference.differing_share, 0.25);
  EXPECT_FALSE(difference.within_tolerance);
  EXPECT_TRUE(measure_difference(actual, expected, {2}).within_tolerance);
  EXPECT_TRUE(measure_difference(actual, expected, {1, 0.1}).within_tolerance);
}

TEST(Difference, SeesANaNFacingANumber) {
  const cv::Mat1f nan(1, 1, std::numeric_limits<float>::quiet_NaN());
  EXPECT_FALSE(measure_difference(nan, cv::Mat1f(1, 1, 0.5F), Tolerance::one_level()).within_tolerance);
  EXPECT_TRUE(measure_difference(nan, nan).within_tolerance);
}

TEST(TestPicture, DependsOnTheSeedAlone) {
  const Shape shape{90, 70, 3};
  EXPECT_EQ(measure_difference(test_picture(shape, 1), test_picture(shape, 1)).differing_share, 0);
  EXPECT_GT(measure_difference(test_picture(shape, 1), test_picture(shape, 2)).differing_share, 0.5);
}

}  // namespace
}  // namespace cvocl
