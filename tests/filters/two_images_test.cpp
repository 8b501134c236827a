#include <array>

#include "support/known_pixels.hpp"

namespace cvocl {
namespace {

using testing::HasSubstr;

/// `step` lacks its image, as in "mix:share=1".
cv::Mat combined(const std::string& step, const cv::Mat& first, const cv::Mat& second, Backend backend) {
  return test::run_graph(parse_chain(step + ":image=second.png"), first, backend, {}, {{second}})
      .images.back();
}

testing::AssertionResult gives(const std::string& step, const cv::Mat& first, const cv::Mat& second,
                               const cv::Mat& expected, const Tolerance& tolerance = {}) {
  for (const Backend backend : {Backend::cpu, Backend::umat, Backend::tuned}) {
    auto result = test::same_pixels(combined(step, first, second, backend), expected, tolerance);
    if (!result) return result << " for " << step << " on " << to_string(backend);
  }
  return testing::AssertionSuccess();
}

template <class Sample>
cv::Mat row(std::initializer_list<Sample> samples, int channels = 1) {
  return cv::Mat(std::vector(samples), true).reshape(channels, 1);
}
const auto bytes = [](std::initializer_list<uchar> samples, int channels = 1) {
  return row(samples, channels);
};
const auto words = [](std::initializer_list<ushort> samples, int channels = 1) {
  return row(samples, channels);
};
const auto floats = [](std::initializer_list<float> samples, int channels = 1) {
  return row(samples, channels);
};

TEST(TwoImages, BytesSaturateAtBothEnds) {
  const cv::Mat first = bytes({0, 0, 255, 255, 200, 51, 1});
  const cv::Mat second = bytes({0, 255, 0, 255, 100, 102, 2});
  EXPECT_TRUE(gives("add", first, second, bytes({0, 255, 255, 255, 255, 153, 3})));
  EXPECT_TRUE(gives("subtract", first, second, bytes({0, 0, 255, 0, 100, 0, 0})));
  EXPECT_TRUE(gives("absdiff", first, second, bytes({0, 255, 255, 0, 100, 51, 1})));
  EXPECT_TRUE(gives("min", first, second, bytes({0, 0, 0, 255, 100, 51, 1})));
  EXPECT_TRUE(gives("max", first, second, bytes({0, 255, 255, 255, 200, 102, 2})));
  EXPECT_TRUE(gives("multiply", first, second, bytes({0, 0, 0, 255, 78, 20, 0})));
  EXPECT_TRUE(gives("divide", first, second, bytes({0, 0, 0, 255, 255, 128, 128})));
  EXPECT_TRUE(gives("mix", first, second, bytes({0, 128, 128, 255, 150, 76, 2})));
  EXPECT_TRUE(gives("mix:share=0.25", first, second, bytes({0, 64, 191, 255, 175, 64, 1})));
  EXPECT_TRUE(gives("mask", first, second, bytes({0, 0, 0, 255, 200, 51, 1})));
}

TEST(TwoImages, WordsSaturateAtBothEnds) {
  const cv::Mat first = words({0, 65535, 65535, 65535, 13107});
  const cv::Mat second = words({65535, 0, 1, 65535, 52428});
  EXPECT_TRUE(gives("add", first, second, words({65535, 65535, 65535, 65535, 65535})));
  EXPECT_TRUE(gives("subtract", first, second, words({0, 65535, 65534, 0, 0})));
  EXPECT_TRUE(gives("multiply", first, second, words({0, 0, 1, 65535, 10486})));
  EXPECT_TRUE(gives("divide", first, second, words({0, 0, 65535, 65535, 16384})));
  EXPECT_TRUE(gives("mix:share=0", first, second, first));
  EXPECT_TRUE(gives("mix:share=1", first, second, second));
}

TEST(TwoImages, FloatsDoNotSaturateAndADivisionByZeroIsZero) {
  const cv::Mat first = floats({0.75F, 0.25F, 0, 1, -1, 1});
  const cv::Mat second = floats({0.5F, 2, 0, 0, -0.0F, 0x1p-20F});
  EXPECT_TRUE(gives("add", first, second, floats({1.25F, 2.25F, 0, 1, -1, 1 + 0x1p-20F})));
  EXPECT_TRUE(gives("subtract", first, second, floats({0.25F, -1.75F, 0, 1, -1, 1 - 0x1p-20F})));
  EXPECT_TRUE(gives("divide", first, second, floats({1.5F, 0.125F, 0, 0, 0, 0x1p20F})));
  EXPECT_TRUE(gives("divide", floats({1, 1, 1}, 3), floats({2, 0, 4}, 3), floats({0.5F, 0, 0.25F}, 3)));
}

TEST(TwoImages, TheResultHasTheFirstImagesDepth) {
  // A fifth of white, and two.
  const std::array fifths{bytes({51}), words({13107}), floats({0.2F})};
  const std::array sums{bytes({102}), words({26214}), floats({0.4F})};
  for (std::size_t depth = 0; depth < fifths.size(); ++depth) {
    const Tolerance tolerance{.levels = fifths[depth].depth() == CV_32F ? 1e-4 : 0};
    for (const cv::Mat& second : fifths)
      EXPECT_TRUE(gives("add", fifths[depth], second, sums[depth], tolerance));
  }
  EXPECT_TRUE(gives("add", bytes({100, 100}), floats({-1, 7}), bytes({100, 255})));
}

TEST(TwoImages, GrayMeetsColourByRepeating) {
  EXPECT_TRUE(gives("subtract", bytes({100}), bytes({10, 20, 130}, 3), bytes({90, 80, 0}, 3)));
  EXPECT_TRUE(gives("subtract", bytes({10, 20, 130}, 3), bytes({15}), bytes({0, 5, 115}, 3)));
}

TEST(TwoImages, TheFirstImagesAlphaIsCarried) {
  EXPECT_TRUE(gives("add", bytes({1, 2, 3, 40}, 4), bytes({10, 20, 30, 0}, 4), bytes({11, 22, 33, 40}, 4)));
  EXPECT_TRUE(gives("add", bytes({1, 40}, 2), bytes({10, 20, 30}, 3), bytes({11, 21, 31, 40}, 4)));
  EXPECT_TRUE(gives("add", bytes({1}), bytes({10, 20}, 2), bytes({11})));
  EXPECT_TRUE(gives("mask", bytes({9, 40, 9, 50}, 2), bytes({0, 1}), bytes({0, 40, 9, 50}, 2)));
}

TEST(TwoImages, MixTakesLessWhereTheSecondImageIsTransparent) {
  const cv::Mat second = bytes({200, 255, 200, 51, 200, 0}, 2);
  EXPECT_TRUE(gives("mix", bytes({100, 100, 100}), second, bytes({150, 110, 100})));
  EXPECT_TRUE(gives("mix:share=1", words({0, 0, 65535, 7}, 4), bytes({255, 51}, 2),
                    words({13107, 13107, 65535, 7}, 4)));
}

TEST(TwoImages, AMaskKeepsWhateverIsNeitherBlackNorTransparent) {
  const cv::Mat first = bytes({9, 9, 9});
  EXPECT_TRUE(gives("mask", first, words({0, 1, 65535}), bytes({0, 9, 9})));
  EXPECT_TRUE(gives("mask", first, floats({-0.0F, -1, 1e-9F}), bytes({0, 9, 9})));
  EXPECT_TRUE(gives("mask", first, bytes({0, 0, 0, 255, 0, 0, 1, 1, 255, 255, 255, 0}, 4), bytes({0, 9, 0})));
}

TEST(TwoImages, EachColourSaturatesByItself) {
  const cv::Mat first = bytes({10, 200, 60}, 3);
  const cv::Mat second = bytes({20, 100, 0}, 3);
  EXPECT_TRUE(gives("add", first, second, bytes({30, 255, 60}, 3)));
  EXPECT_TRUE(gives("divide", first, second, bytes({128, 255, 0}, 3)));
}

/// Products, quotients and blends round, and the kernels must round each pair as OpenCV does.
TEST(TwoImages, IntegersRoundAsOnTheCpu) {
  cv::Mat1b ramps(256, 256);
  ramps.forEach([](uchar& sample, const int* at) { sample = static_cast<uchar>(at[1]); });
  cv::Mat1w noise(2 * 509, 509);
  cv::RNG(1).fill(noise, cv::RNG::UNIFORM, 0, 65536);
  const std::array<std::array<cv::Mat, 2>, 2> pairs{
      {{ramps, ramps.t()}, {noise.rowRange(0, 509), noise.rowRange(509, 2 * 509)}}};
  for (const auto& [first, second] : pairs) {
    for (const std::string step : {"multiply", "divide", "mix", "mix:share=0.9"}) {
      EXPECT_TRUE(test::same_pixels(combined(step, first, second, Backend::tuned),
                                    combined(step, first, second, Backend::cpu)))
          << step;
    }
  }
}

TEST(TwoImages, ABranchIsTheSecondImage) {
  EXPECT_TRUE(test::gives("flip:h,subtract:@in", bytes({10, 20, 50}), bytes({40, 0, 0})));
  EXPECT_TRUE(
      test::gives("invert,as:negative,from:in,mix:@negative:0.25", bytes({0, 255}), bytes({64, 191})));
}

TEST(TwoImages, RefusesOtherSizesAndGivesBoth) {
  for (const std::string filter : {"add", "mix", "mask"}) {
    EXPECT_THAT(test::refusal("resize:0.5," + filter + ":@in"),
                testing::AllOf(HasSubstr("300x200"), HasSubstr("600x400")));
  }
}

}  // namespace
}  // namespace cvocl
