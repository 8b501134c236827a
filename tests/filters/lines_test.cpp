// The kernels of CPU devices, where the examples' small pictures do not take them: across many blocks.

#include <gtest/gtest.h>

#include "core/test_picture.hpp"
#include "graph/chain.hpp"
#include "plan/plan.hpp"
#include "support/device.hpp"
#include "support/pixels.hpp"

namespace cvocl {
namespace {

const Target kByLines{.cpu = true, .by_lines = true, .cores = 6};

Plan plan_by_lines(const std::string& chain, const Shape& shape, const Tuning& tuning = {}) {
  return make_plan(bind_chain(parse_chain(chain), shape), kByLines, {.tuning = tuning});
}

TEST(Lines, TheCommonFiltersTakeThemOnACpuAlone) {
  for (const char* chain : {"sobel", "scharr", "laplacian", "blur:size=5", "blur:5", "box", "sharpen",
                            "median:9", "bilateral", "canny", "erode:15", "open", "resize:0.5"}) {
    for (const Shape& shape : {Shape{640, 480, 3}, Shape{640, 480, 1, Depth::u16}}) {
      for (const Pass& pass : plan_by_lines(chain, shape).passes)
        EXPECT_EQ(pass.kernel.unit, KernelStep::Unit::stretches) << chain;
      for (const Pass& pass : make_plan(bind_chain(parse_chain(chain), shape), {}).passes)
        EXPECT_NE(pass.kernel.unit, KernelStep::Unit::stretches) << chain;
    }
  }
}

TEST(Lines, EveryCoreGetsABlock) {
  for (const cv::Size size : {cv::Size(64, 48), cv::Size(640, 480), cv::Size(7680, 4320)}) {
    const cv::Size grid = plan_by_lines("dilate:15", {size.width, size.height, 1}).passes.at(0).grid;
    EXPECT_GE(grid.area(), kByLines.cores) << size;
    EXPECT_LE(grid.area(), 5 * kByLines.cores) << size;
  }
}

TEST(Lines, StayWithinAThreadsStack) {
  const Shape shape{4000, 3000, 4, Depth::f32};
  EXPECT_NE(plan_by_lines("erode:255", shape).passes.at(0).kernel.unit, KernelStep::Unit::stretches);
  const Pass standard = plan_by_lines("erode:31", shape).passes.at(0);
  const Pass tuned = plan_by_lines("erode:31", shape, {{standard.tuning_key, {32, 1, 64, 4}}}).passes.at(0);
  EXPECT_EQ(tuned.tiling, (Tiling{2 * standard.tiling.span, 1, 1, 1}));
}

struct Seams : testing::TestWithParam<std::pair<const char*, int>> {};

TEST_P(Seams, BetweenBlocksChangeNoPixel) {
  const auto [chain, channels] = GetParam();
  // The narrowest and lowest blocks. At these widths the last one has one pixel, or ends with the row's
  // padding.
  PlanOptions options;
  for (const Pass& pass : plan_by_lines(chain, {64, 64, channels}).passes)
    options.tuning[pass.tuning_key] = {1, 1, 1, 1};
  for (const cv::Size size : {cv::Size(65, 35), cv::Size(131, 9), cv::Size(256, 16)}) {
    const cv::Mat input = test_picture({size.width, size.height, channels});
    EXPECT_TRUE(test::same_pixels(
        test::apply(chain, input, Backend::tuned, options), test::apply(chain, input, Backend::cpu),
        bind_chain(parse_chain(chain), Shape::of(input)).nodes.back().stage.tolerance))
        << chain << " at " << size;
  }
}

INSTANTIATE_TEST_SUITE_P(Lines, Seams,
                         testing::Values(std::pair("sobel:dx=1:dy=0", 2),
                                         std::pair("gray,blur:size=5,threshold:99", 3),
                                         std::pair("blur:2", 3), std::pair("box", 4), std::pair("median", 4),
                                         std::pair("bilateral:5", 2), std::pair("canny:10:200", 1),
                                         std::pair("erode:69", 2), std::pair("resize:0.5", 1),
                                         std::pair("resize:0.5", 3)));

}  // namespace
}  // namespace cvocl
