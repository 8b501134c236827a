#include "runtime/sections.hpp"

#include <gmock/gmock.h>

#include "core/error.hpp"
#include "core/test_picture.hpp"
#include "filters/registry.hpp"
#include "support.hpp"
#include "support/device.hpp"
#include "support/pixels.hpp"

namespace cvocl::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

const Shape kShape{61, 397, 3};

/// A third of what the whole image takes.
MemoryLimits tight(const ParsedChain& chain, Backend backend) {
  return {.total =
              device_memory_need(backend, bind_chain(chain, kShape), target_of(device().info()), {}).total /
              3};
}

/// The cpu backend runs the same cutting with no kernel to compile, so it can cover every halo.
TEST(Strips, EqualTheWholeImageForEveryFilter) {
  int cut = 0;
  for (const Filter& filter : builtin_filters()) {
    for (const std::string& example : filter.examples) {
      const cv::Mat input = test_picture(kShape);
      const auto [images, rows, execution] =
          run_graph(parse_chain(example), input, Backend::cpu, {.large_image = 1000});
      const cv::Mat& output = images.back();
      cut += execution.strips > 1 ? 1 : 0;
      EXPECT_TRUE(same_pixels(output, apply(example, input, Backend::cpu))) << example;
    }
  }
  EXPECT_GT(cut, 20);
}

TEST(Strips, EqualTheWholeImageOnTheDevice) {
  const cv::Mat input = test_picture(kShape);
  for (const auto& [text, backend] :
       {std::pair{"blur:2,sobel,dilate:5", Backend::tuned}, {"dilate:3", Backend::umat}}) {
    const ParsedChain chain = parse_chain(text);
    const auto [images, rows, execution] = run_graph(chain, input, backend, tight(chain, backend));
    const cv::Mat& output = images.back();
    EXPECT_GT(execution.strips, 2) << text;
    EXPECT_THAT(execution.nodes, testing::Each(RanOn::device)) << text;
    EXPECT_TRUE(same_pixels(output, apply(text, input, backend))) << text;
  }
}

TEST(Strips, DoNotChangeTheOrderOfFloatSums) {
  const Shape shape = kShape.with_depth(Depth::f32);
  const cv::Mat input = test_picture(shape);
  const auto [images, rows, execution] =
      run_graph(parse_chain("box:35"), input, Backend::tuned, {.total = 210'000});
  const cv::Mat& output = images.back();
  EXPECT_GT(execution.strips, 2);
  EXPECT_TRUE(same_pixels(output, apply("box:35", input, Backend::tuned)));
}

TEST(Strips, KeepThePixelsOfLanczosAndRotation) {
  const cv::Mat input = test_picture(kShape);
  for (const auto& [text, place] :
       {std::pair("resize:1.37:method=lanczos", RanOn::device), {"rotate:30", RanOn::cpu}}) {
    const auto [images, rows, execution] =
        run_graph(parse_chain(text), input, Backend::tuned, {.total = 20'000});
    const cv::Mat& output = images.back();
    EXPECT_THAT(execution.nodes, ElementsAre(place)) << text;
    EXPECT_TRUE(same_pixels(output, apply(text, input, Backend::tuned))) << text;
  }
}

TEST(Strips, MoveAStageThatNeedsTheWholeImageToTheCpu) {
  const ParsedChain chain = parse_chain("sobel,canny,dilate:5");
  const cv::Mat input = test_picture(kShape);
  const auto [images, rows, execution] = run_graph(chain, input, Backend::tuned, {.total = 20'000});
  const cv::Mat& output = images.back();
  EXPECT_THAT(execution.nodes, ElementsAre(RanOn::device, RanOn::cpu, RanOn::device));
  EXPECT_THAT(execution.notes, ElementsAre(HasSubstr("canny ran on the CPU")));
  EXPECT_TRUE(same_pixels(output, apply("sobel,canny,dilate:5", input, Backend::cpu)));
}

TEST(Strips, TellAKernelWhereTheyLie) {
  const ParsedChain chain =
      point_chain("return (OutPixel)(at.xy.y % 256, at.xy.y / 256, at.size.y % 256, 0);", 0);
  const cv::Mat input = test_picture(kShape);
  const auto [images, rows, execution] =
      run_graph(chain, input, Backend::tuned, tight(chain, Backend::tuned));
  const cv::Mat& output = images.back();
  EXPECT_GT(execution.strips, 2);
  for (int y = 0; y < kShape.height; ++y) {
    ASSERT_EQ(output.at<cv::Vec3b>(y, 7), cv::Vec3b(y % 256, y / 256, kShape.height % 256));
  }
}

TEST(Strips, RefuseAKernelOfUnknownReach) {
  const ParsedChain chain = point_chain("return p;", std::nullopt);
  EXPECT_THAT([&] { plan_sections(bind_chain(chain, kShape), Backend::tuned, {}, {}, {.total = 20'000}); },
              ThrowsMessage<DeviceError>(HasSubstr("@radius")));
}

TEST(Strips, LeaveRoomForAKernelsFurtherPicture) {
  const auto need_with = [](int rows) {
    const Graph graph =
        bind_chain(parse_chain("samples/kernels/blend.cl:other.png"), kShape, std::vector{Shape{1024, rows}});
    return device_memory_need(Backend::tuned, graph, {}, {});
  };
  const MemoryNeed need = need_with(1001);
  EXPECT_EQ(need.total - need_with(1).total, 1'024'000);
  EXPECT_EQ(need.allocation, 1001 * 1024);
}

TEST(Strips, StayUnderBothLimits) {
  const ParsedChain chain = parse_chain("blur:3,median:5,sobel");
  const Shape huge{10'000, 90'000, 3};
  for (const MemoryLimits limits : {MemoryLimits{.total = 6 << 20}, MemoryLimits{.allocation = 2 << 20}}) {
    const std::vector<Section> sections =
        plan_sections(bind_chain(chain, huge), Backend::tuned, {}, {}, limits);
    ASSERT_EQ(sections.size(), 1);
    const auto need = [&](int rows) {
      return device_memory_need(Backend::tuned, bind_chain(chain, huge.with_size({huge.width, rows})), {},
                                {});
    };
    const MemoryNeed taken = need(sections[0].rows);
    const MemoryNeed taller = need(sections[0].rows + 1);
    EXPECT_TRUE(taken.total <= limits.total && taken.allocation <= limits.allocation);
    EXPECT_TRUE(taller.total > limits.total || taller.allocation > limits.allocation);
  }
}

}  // namespace
}  // namespace cvocl::test
