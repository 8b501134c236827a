// Ways of running one chain that must give the very same pixels. RC_PARAMS="seed=N max_success=M" explores
// further.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>

#include "core/error.hpp"
#include "core/test_picture.hpp"
#include "filters/registry.hpp"
#include "graph/chain.hpp"
#include "support/device.hpp"
#include "support/pixels.hpp"

namespace cvocl {
namespace {

/// Each case compiles several programs, so there are few, and none is shrunk.
template <class Property>
bool holds(const Property& property) {
  setenv("RC_PARAMS", "seed=7 max_success=8 noshrink=1", 0);
  return rc::check(property);
}

int any_from(int first, int last) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(first, last + 1));
}

Shape any_shape() {
  return {any_from(20, 300), any_from(20, 150), any_from(1, 4), static_cast<Depth>(any_from(0, 2))};
}

std::string any_stage(bool point) {
  std::vector<std::string> examples;
  for (const Filter& filter : builtin_filters()) {
    if (point == (filter.family == "Colour"))
      examples.insert(examples.end(), filter.examples.begin(), filter.examples.end());
  }
  return *rc::gen::elementOf(examples);
}

Graph bound_or_discarded(const std::string& chain, const Shape& shape) {
  try {
    return bind_chain(parse_chain(chain), shape);
  } catch (const UsageError&) {
    RC_DISCARD("the chain does not fit the image");
  }
}

void expect_same(const std::string& chain, const Shape& shape, const PlanOptions& options) {
  RC_LOG() << chain << " on " << to_string(shape) << '\n';
  const cv::Mat input = test_picture(shape);
  const auto result = test::same_pixels(test::apply(chain, input, Backend::tuned, options),
                                        test::apply(chain, input, Backend::tuned));
  if (!result) RC_FAIL(result.message());
}

TEST(Equivalence, FusingChangesNoPixel) {
  EXPECT_TRUE(holds([] {
    std::vector<std::string> stages{any_stage(true), any_stage(false), any_stage(true)};
    if (any_from(0, 1) == 1) stages.push_back(any_stage(any_from(0, 1) == 1));
    const std::string chain = fmt::format("{}", fmt::join(stages, ","));
    const Shape shape = any_shape();
    bound_or_discarded(chain, shape);
    expect_same(chain, shape, {.fuse = false});
  }));
}

TEST(Equivalence, TilingChangesNoPixel) {
  EXPECT_TRUE(holds([] {
    const std::string chain = any_stage(false);
    const Shape shape = any_shape();
    PlanOptions options;
    for (const Pass& pass :
         make_plan(bound_or_discarded(chain, shape), target_of(test::device().info())).passes) {
      const Tiling tiling{1 << any_from(0, 4), any_from(1, 6), 1 << any_from(1, 5), 1 << any_from(0, 3)};
      RC_LOG() << fmt::format("{}: {} {} {} {}\n", pass.tuning_key, tiling.span, tiling.rows, tiling.group_x,
                              tiling.group_y);
      options.tuning[pass.tuning_key] = tiling;
    }
    expect_same(chain, shape, options);
  }));
}

TEST(Equivalence, TheEdgeChainGivesTheCpusPixels) {
  const cv::Mat input = test_picture({523, 131, 3});
  const char* chain = "gray,blur:size=5,sobel,threshold:60";
  EXPECT_TRUE(
      test::same_pixels(test::apply(chain, input, Backend::tuned), test::apply(chain, input, Backend::cpu)));
}

TEST(Equivalence, AViewIsFilteredLikeItsCopy) {
  const cv::Mat view = test_picture({100, 80, 1})(cv::Rect(7, 9, 61, 43));
  for (const Backend backend : {Backend::cpu, Backend::umat, Backend::tuned}) {
    EXPECT_TRUE(test::same_pixels(test::apply("dilate", view, backend),
                                  test::apply("dilate", view.clone(), Backend::cpu)))
        << to_string(backend);
  }
}

TEST(Observation, SeesWhereStockOpenCvFallsBack) {
  const cv::Mat input = test_picture({128, 96, 1});
  const auto executor = make_executor(
      Backend::umat, bind_chain(parse_chain("median:3,median:9,threshold,adaptive"), Shape::of(input)),
      &test::device());
  executor->upload(std::vector<Port>{{input}});
  const std::vector expected{RanOn::device, RanOn::cpu, RanOn::device, RanOn::cpu};
  EXPECT_EQ(executor->observe(), expected);
  EXPECT_EQ(executor->observe(), expected);
}

}  // namespace
}  // namespace cvocl
