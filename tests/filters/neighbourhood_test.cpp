// What the smoothing, edge, binary and morphology filters mean. Parity alone would not notice a wrong
// reference.

#include <gtest/gtest.h>

#include <opencv2/imgproc.hpp>

#include "core/test_picture.hpp"
#include "support/device.hpp"
#include "support/pixels.hpp"

namespace cvocl {
namespace {

using test::same_pixels;

cv::Mat on_cpu(std::string_view chain, const cv::Mat& input) {
  return test::apply(chain, input, Backend::cpu);
}

TEST(Sobel, FindsAllFourSidesOfASquareAndOneDerivativeFindsOne) {
  cv::Mat1b square(16, 16, uchar{0});
  square(cv::Rect(4, 4, 8, 8)) = 50;
  const auto sides = [](const cv::Mat1b& edges) {
    return std::vector<int>{edges(8, 4), edges(8, 11), edges(4, 8), edges(11, 8)};
  };
  EXPECT_EQ(sides(on_cpu("sobel", square)), (std::vector{200, 200, 200, 200}));
  EXPECT_EQ(sides(on_cpu("sobel:dx=1:dy=0", square)), (std::vector{200, 0, 0, 0}));
}

TEST(Sobel, RoundsEveryMagnitudeOfNoiseLikeTheCpu) {
  cv::Mat1b noise(600, 900);
  cv::RNG(1).fill(noise, cv::RNG::UNIFORM, 0, 96);
  EXPECT_TRUE(same_pixels(test::apply("sobel", noise, Backend::tuned), on_cpu("sobel", noise)));
}

TEST(Blur, IsWhatOpenCvDerivesFromSigma) {
  const cv::Mat input = test_picture({80, 60, 3});
  cv::Mat expected;
  cv::GaussianBlur(input, expected, {}, 2.3);
  EXPECT_TRUE(same_pixels(on_cpu("blur:2.3", input), expected));
}

TEST(Blur, OfWordsTakesOpenCvsRoundedWeights) {
  const cv::Mat stripes = cv::repeat(cv::Mat1w({1, 2}, {0, 65535}), 19, 30);
  const cv::Mat tuned = test::apply("blur:size=401", stripes, Backend::tuned);
  EXPECT_LE(cv::norm(tuned, on_cpu("blur:size=401", stripes), cv::NORM_INF), 1);
}

TEST(Blur, LeavesNoDarkFringeAroundTransparency) {
  cv::Mat4b disc(48, 48, cv::Vec4b());
  cv::circle(disc, {24, 24}, 10, cv::Scalar::all(255), cv::FILLED);
  for (const char* chain : {"blur:3", "box:9", "convolve:1/1/1/1/1/1/1/1/1"}) {
    int partly_covered = 0;
    for (const cv::Vec4b& pixel : cv::Mat4b(on_cpu(chain, disc))) {
      if (pixel[3] == 0 || pixel[3] == 255) continue;
      ++partly_covered;
      ASSERT_EQ(pixel[0], 255) << chain;
    }
    EXPECT_GT(partly_covered, 50) << chain;
  }
}

TEST(Alpha, IsCarriedByFiltersThatAreNotLinear) {
  const cv::Mat input = test_picture({40, 30, 4, Depth::u16});
  const auto alpha_of = [](const cv::Mat& image) {
    cv::Mat alpha;
    cv::extractChannel(image, alpha, image.channels() - 1);
    return alpha;
  };
  for (const char* chain :
       {"median:7", "bilateral", "sharpen", "sobel", "canny", "threshold", "sauvola", "tophat"}) {
    EXPECT_TRUE(same_pixels(alpha_of(on_cpu(chain, input)), alpha_of(input))) << chain;
  }
}

TEST(Median, OfDeepImagesAgreesWithOpenCvsAt8Bits) {
  const cv::Mat input = test_picture({40, 30, 3});
  EXPECT_TRUE(same_pixels(on_cpu("depth:16,median:11,depth:8", input), on_cpu("median:11", input)));
}

TEST(Median, OfFloatsOrdersNegativeValuesInWindowsWiderThanAWord) {
  cv::Mat1f input(11, 70);
  cv::RNG(3).fill(input, cv::RNG::UNIFORM, -5, 5);
  EXPECT_TRUE(same_pixels(test::apply("median:35", input, Backend::tuned), on_cpu("median:35", input)));
}

TEST(Box, OfFloatsKeepsAHugeSampleWithinItsWindows) {
  cv::Mat1f input(60, 70, 0.5F);
  input(20, 20) = 1e30F;
  cv::Mat1f means = test::apply("box:23", input, Backend::tuned);
  const cv::Rect reached(9, 9, 23, 23);
  EXPECT_EQ(cv::countNonZero(means(reached) > 1e26), reached.area());
  means(reached) = 0.5F;
  EXPECT_LT(cv::norm(means - 0.5F, cv::NORM_INF), 1e-6);
}

TEST(Convolve, ReadsItsMatrixByRowsAndDividesByItsSum) {
  const cv::Mat1b input = (cv::Mat1b(3, 3) << 1, 2, 3, 4, 5, 6, 7, 8, 9);
  EXPECT_EQ(on_cpu("convolve:0/0/4/0/0/0/0/0/0", input).at<uchar>(1, 1), 3);
  EXPECT_EQ(on_cpu("convolve:0/-2/0/0/0/0/0/2/0", input).at<uchar>(1, 1), 12);
}

TEST(Threshold, TakesTheSameLevelAtEveryDepth) {
  const cv::Mat1b input = (cv::Mat1b(1, 3) << 59, 60, 61);
  const cv::Mat1b expected = (cv::Mat1b(1, 3) << 0, 0, 255);
  for (const std::string depth : {"8", "16", "float"}) {
    EXPECT_TRUE(same_pixels(on_cpu("depth:" + depth + ",threshold:60,depth:8", input), expected)) << depth;
  }
}

TEST(Sauvola, FollowsItsFormula) {
  const cv::Mat1b input = test_picture({90, 70, 1});
  const cv::Mat1b result = on_cpu("sauvola:9:0.3", input);
  for (int y = 4; y < input.rows - 4; ++y) {
    for (int x = 4; x < input.cols - 4; ++x) {
      cv::Scalar mean;
      cv::Scalar deviation;
      cv::meanStdDev(input(cv::Rect(x - 4, y - 4, 9, 9)), mean, deviation);
      ASSERT_EQ(result(y, x), input(y, x) > mean[0] * (1 + 0.3 * (deviation[0] / 128 - 1)) ? 255 : 0)
          << x << ',' << y;
    }
  }
}

TEST(Canny, FollowsAWindingWeakEdgeThroughManyWorkGroups) {
  cv::Mat1b maze(560, 600, uchar{0});
  for (int y = 10; y < 540; y += 12) {
    maze(cv::Rect(10, y, 580, 5)) = 20;
    maze(cv::Rect(y % 24 == 10 ? 585 : 10, y, 5, 12)) = 20;
  }
  EXPECT_EQ(cv::countNonZero(test::apply("canny:50:150", maze, Backend::tuned)), 0);
  maze(cv::Rect(300, 538, 10, 5)) = 45;
  const cv::Mat edges = test::apply("canny:50:150", maze, Backend::tuned);
  EXPECT_GT(cv::countNonZero(edges.rowRange(0, 20)), 1000);
  EXPECT_TRUE(same_pixels(edges, on_cpu("canny:50:150", maze)));
}

TEST(Canny, MatchesTheCpuOnDenseNoise) {
  cv::Mat1b noise(700, 900);
  cv::RNG(2).fill(noise, cv::RNG::UNIFORM, 0, 64);
  EXPECT_TRUE(same_pixels(test::apply("canny:10:290", noise, Backend::tuned), on_cpu("canny:10:290", noise)));
}

TEST(LargestWindows, GiveTheCpusPixels) {
  const cv::Mat input = test_picture({330, 310, 1});
  for (const char* chain : {"blur:50", "median:31", "box:127", "dilate:255"}) {
    EXPECT_TRUE(same_pixels(test::apply(chain, input, Backend::tuned), on_cpu(chain, input))) << chain;
  }
}

}  // namespace
}  // namespace cvocl
