#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "core/test_picture.hpp"
#include "support/device.hpp"
#include "support/known_pixels.hpp"

namespace cvocl {
namespace {

using test::gives;

TEST(Histogram, GivesKnownValues) {
  const cv::Mat1b image({100, 101, 104, 160});
  EXPECT_TRUE(gives("equalize", image, cv::Mat1b({0, 85, 170, 255})));
  EXPECT_TRUE(gives("normalize", image, cv::Mat1b({0, 4, 17, 255})));
  EXPECT_TRUE(gives("otsu", image, cv::Mat1b({0, 0, 0, 255})));
}

TEST(Histogram, FlatImagesStay) {
  const cv::Mat1b flat(5, 7, 90);
  EXPECT_TRUE(gives("equalize", flat, flat));
  EXPECT_TRUE(gives("normalize", flat, flat));
}

TEST(Histogram, DeepImagesKeepTheirPrecision) {
  const cv::Mat1w within_one_level({1000, 1001, 1002, 1015});
  EXPECT_TRUE(gives("equalize", within_one_level, cv::Mat1w({0, 21845, 43690, 65535})));
  EXPECT_TRUE(gives("otsu", within_one_level, cv::Mat1w({0, 0, 0, 65535})));
}

TEST(Histogram, NormalizeTakesTheFiniteRangeOfFloats) {
  EXPECT_TRUE(gives("normalize", cv::Mat1f({NAN, -2, 0, 6, INFINITY}),
                    cv::Mat1f({NAN, 0, 0.25F, 1, INFINITY}), {0.01}));
}

TEST(Histogram, ColoursKeepTheirChroma) {
  const cv::Mat3b image(
      std::vector<cv::Vec3b>{cv::Vec3b(20, 20, 20), cv::Vec3b(70, 50, 40), cv::Vec3b(105, 105, 105)}, true);
  const cv::Mat3b expected(
      std::vector<cv::Vec3b>{cv::Vec3b(0, 0, 0), cv::Vec3b(120, 100, 90), cv::Vec3b(255, 255, 255)}, true);
  EXPECT_TRUE(gives("normalize", image, expected, {1}));
}

TEST(Histogram, OtsuSettlesTiesAsOpenCvDoes) {
  const auto& extensions = test::device().info().extensions;
  const bool has_doubles = std::ranges::find(extensions, "cl_khr_fp64") != extensions.end();
  cv::RNG rng(1);
  for (int trial = 0; trial < 100; ++trial) {
    // The splits on either side of the middle level are equally good.
    const int middle = rng.uniform(60, 190);
    const int gap = rng.uniform(1, 60);
    const int ends = rng.uniform(1, 9);
    cv::Mat1b image(1, 2 * ends + rng.uniform(1, 9), middle);
    image.colRange(0, ends) = middle - gap;
    image.colRange(ends, 2 * ends) = middle + gap;
    cv::Mat expected;
    cv::threshold(image, expected, 0, 255, cv::THRESH_OTSU);
    // The manual allows a device without doubles either of them.
    const cv::Mat other = cv::countNonZero(expected) == ends ? image >= middle : image > middle;
    if (!has_doubles && test::same_pixels(test::apply("otsu", image, Backend::tuned), other)) continue;
    ASSERT_TRUE(gives("otsu", image, expected)) << image;
  }
}

TEST(Histogram, OtsuWorksWithoutDoubles) {
  const Shape shape{131, 67};
  const cv::Mat image = test_picture(shape, 1);
  Graph graph = bind_chain(parse_chain("otsu"), shape);
  for (Step& step : graph.nodes.front().stage.steps) {
    auto* kernel = std::get_if<KernelStep>(&step);
    if (kernel != nullptr && kernel->name == "histogram_otsu") kernel->defines["WITHOUT_DOUBLES"] = "1";
  }
  const cv::Mat result = test::apply(graph, image, Backend::tuned);
  EXPECT_TRUE(test::same_pixels(result, test::apply("otsu", image, Backend::cpu)));
}

TEST(Histogram, ClaheMatchesTheCpuWithAnyTilesAndClip) {
  const cv::Mat image = test_picture({131, 72, 3}, 1);
  for (const char* chain : {"clahe", "clahe:0:1", "clahe:40:7", "clahe:2:64"}) {
    EXPECT_TRUE(test::same_pixels(test::apply(chain, image, Backend::tuned),
                                  test::apply(chain, image, Backend::cpu), {1}))
        << chain;
  }
}

TEST(Histogram, ClaheRefusesTooManyDeepTiles) {
  EXPECT_THAT(test::refusal("clahe:2:64", {600, 400, 1, Depth::u16}), testing::HasSubstr("up to 32 tiles"));
}

TEST(Denoise, RemovesNoiseAndKeepsAnEdgeAlikeAtEveryDepth) {
  cv::Mat1b clean(40, 40, 60);
  clean.colRange(20, 40) = 190;
  cv::Mat1s noise(clean.size());
  cv::RNG(1).fill(noise, cv::RNG::NORMAL, 0, 8);
  cv::Mat noisy;
  cv::add(noise, clean, noisy, cv::noArray(), CV_8U);
  const cv::Mat denoised = test::apply("denoise", noisy, Backend::tuned);
  EXPECT_LT(cv::norm(denoised, clean), cv::norm(noisy, clean) / 4);
  EXPECT_TRUE(test::same_pixels(test::apply("depth:16,denoise,depth:8", noisy, Backend::cpu), denoised, {1}));
}

}  // namespace
}  // namespace cvocl
