// Filters that move rows, made band by band as they are in strips.

#include "core/test_picture.hpp"
#include "support/known_pixels.hpp"

namespace cvocl {
namespace {

Stage stage_of(const std::string& filter, const Shape& input) {
  return bind_chain(parse_chain(filter), input).front();
}

/// The stage that makes `rows` of the output of `whole` from `needed` rows of its input.
Stage band_of(const Stage& whole, cv::Range rows, cv::Range& needed) {
  Band band = whole.footprint.band(rows);
  needed = band.input_rows;
  return {.name = whole.name,
          .input = whole.input.with_size({whole.input.width, needed.size()}),
          .output = whole.output.with_size({whole.output.width, rows.size()}),
          .steps = std::move(band.steps)};
}

cv::Mat in_bands(const Stage& whole, const cv::Mat& input, int band_height) {
  cv::Mat result;
  for (int top = 0; top < whole.output.height; top += band_height) {
    cv::Range needed;
    const Stage stage = band_of(whole, {top, std::min(top + band_height, whole.output.height)}, needed);
    cv::Mat rows;
    make_executor(Backend::tuned, {stage}, &test::device())->run(input.rowRange(needed).clone(), rows);
    result.push_back(rows);
  }
  return result;
}

class Bands : public testing::TestWithParam<std::string> {};

TEST_P(Bands, GiveTheWholeImagesPixels) {
  // Float sums show any change in their order. 8-bit images have arithmetic of their own.
  for (const Shape& type : {Shape{.channels = 3}, Shape{.channels = 1, .depth = Depth::f32}}) {
    // Halving rounds 21 down and 23 up.
    for (const int height : {21, 23}) {
      const cv::Mat input = test_picture(type.with_size({36, height}));
      const cv::Mat whole = test::apply(GetParam(), input, Backend::tuned);
      const Stage stage = stage_of(GetParam(), Shape::of(input));
      for (const int band_height : {1, 5, whole.rows}) {
        EXPECT_TRUE(test::same_pixels(in_bands(stage, input, band_height), whole))
            << to_string(stage.input) << " in bands of " << band_height;
      }
    }
  }
}

TEST_P(Bands, ReadFewRowsAndShareTheWholeImagesKernels) {
  const auto kernels_of = [](const Stage& stage) {
    std::vector<std::pair<std::string, Defines>> kernels;
    for (const Step& step : stage.steps)
      kernels.emplace_back(std::get<KernelStep>(step).name, std::get<KernelStep>(step).defines);
    return kernels;
  };
  const Stage whole = stage_of(GetParam(), {36, 23, 3});
  for (int row = 0; row < whole.output.height; ++row) {
    cv::Range needed;
    EXPECT_EQ(kernels_of(band_of(whole, {row, row + 1}, needed)), kernels_of(whole));
    // Lanczos has the most taps.
    EXPECT_LE(needed.size(), 8);
  }
}

INSTANTIATE_TEST_SUITE_P(Geometry, Bands,
                         testing::Values("crop:5:2:20:17", "flip:v", "rotate:180", "resize:0.5",
                                         "resize:0.25", "resize:0.3", "resize:1.3",
                                         "resize:0.7:method=linear", "resize:1.7:method=area",
                                         "resize:0.6:method=nearest", "resize:2.5:method=nearest",
                                         "resize:0.8:method=cubic", "resize:1.1:method=lanczos",
                                         "resize:50x9:method=lanczos"));

}  // namespace
}  // namespace cvocl
