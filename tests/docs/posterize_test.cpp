// The filter that docs/architecture.md adds, compiled from samples/filter.

#include <gtest/gtest.h>

#include "core/test_picture.hpp"
#include "graph/chain.hpp"
#include "support/device.hpp"
#include "support/pixels.hpp"
#include "support/scratch.hpp"

namespace cvocl {

Filter posterize();

/// The sample's point_step, by a macro: its kernel lies beside it, and not among the embedded ones.
PointStep sample_point_step(const std::string& name, const Shape& output, std::vector<Argument> arguments,
                            Defines defines) {
  const std::string file = "samples/filter/" + name + ".cl";
  return {name, {file, test::read_file(file)}, output, std::move(defines), std::move(arguments)};
}

namespace {

cv::Mat posterized(const cv::Mat& input, int levels, Backend backend) {
  const ParsedChain chain{{posterize(), {.given = {{"levels", std::to_string(levels)}}}}};
  cv::Mat output;
  make_executor(backend, bind_chain(chain, Shape::of(input)),
                backend == Backend::cpu ? nullptr : &test::device())
      ->run(input, output);
  return output;
}

TEST(Posterize, KeepsTheNearestLevelAndAlpha) {
  const cv::Mat input = (cv::Mat4b(1, 2) << cv::Vec4b(42, 43, 127, 7), cv::Vec4b(128, 212, 213, 200));
  const cv::Mat expected = (cv::Mat4b(1, 2) << cv::Vec4b(0, 85, 85, 7), cv::Vec4b(170, 170, 255, 200));
  for (const Backend backend : {Backend::cpu, Backend::tuned})
    EXPECT_TRUE(test::same_pixels(posterized(input, 4, backend), expected));
}

TEST(Posterize, TunedGivesTheCpusPixels) {
  for (const Shape& shape :
       {Shape{131, 67, 3}, Shape{131, 67, 2, Depth::u16}, Shape{131, 67, 1, Depth::f32}}) {
    const cv::Mat input = test_picture(shape);
    for (const int levels : {2, 7, 128}) {
      EXPECT_TRUE(test::same_pixels(posterized(input, levels, Backend::tuned),
                                    posterized(input, levels, Backend::cpu), Tolerance::one_level()));
    }
  }
}

}  // namespace
}  // namespace cvocl
