#include "plan/plan.hpp"

#include <gtest/gtest.h>

#include <set>

#include "core/error.hpp"
#include "filters/registry.hpp"
#include "graph/chain.hpp"
#include "plan/buffers.hpp"
#include "plan/codegen.hpp"
#include "plan/layout.hpp"

namespace cvocl {
namespace {

using Names = std::vector<std::string>;

Plan plan_of(std::string_view chain, const Shape& shape = {640, 480, 3}, const PlanOptions& options = {},
             const Target& target = {}) {
  return make_plan(bind_chain(parse_chain(chain), shape), target, options);
}

Names passes_of(const Plan& plan) {
  Names names;
  for (const Pass& pass : plan.passes) names.push_back(to_string(pass));
  return names;
}

/// A program that is launched again and again, as skeleton's is, counts once.
std::set<std::string> sources_of(const Plan& plan) {
  std::set<std::string> sources;
  for (const Pass& pass : plan.passes) sources.insert(generate_source(plan, pass));
  return sources;
}

TEST(Plan, AProgramsKeyTellsItFromAllOthers) {
  std::map<std::size_t, std::string> programs;
  for (const Filter& filter : builtin_filters()) {
    for (const std::string& example : filter.examples) {
      for (const Shape& shape : {Shape{64, 48, 3}, Shape{64, 48, 3, Depth::u8, ChannelOrder::bgr},
                                 Shape{64, 48, 1, Depth::u16}, Shape{64, 48, 4, Depth::f32}}) {
        std::vector<Plan> plans;
        try {
          plans = {plan_of(example, shape),
                   plan_of("invert," + example, shape, {}, {.cpu = true, .by_lines = true})};
        } catch (const UsageError&) {
          continue;
        }
        for (const Plan& plan : plans) {
          for (const Pass& pass : plan.passes) {
            const std::string text = build_options(plan, pass) + generate_source(plan, pass, Serves::batch);
            EXPECT_TRUE(programs.try_emplace(program_key(plan, pass), text).first->second == text) << example;
          }
        }
      }
    }
  }
  EXPECT_GT(programs.size(), builtin_filters().size());
}

TEST(Plan, SizesAndAmountsLeaveAProgramsKeyAlone) {
  const Plan one = plan_of("resize:224x224:antialias=true,contrast:0.8", {300, 280, 3});
  const Plan other = plan_of("resize:224x224:antialias=true,contrast:1.2", {411, 97, 3});
  EXPECT_EQ(program_key(one, one.passes.at(0)), program_key(other, other.passes.at(0)));
}

TEST(Plan, FusesPointsIntoTheNeighbouringStencil) {
  EXPECT_EQ(passes_of(plan_of("gray,blur:size=5,sobel,threshold:60")),
            (Names{"gray + binomial5", "derivatives3 + threshold"}));
  EXPECT_EQ(passes_of(plan_of("invert,gray,threshold")), Names{"invert + gray + threshold"});
}

TEST(Plan, KeepsStagesApartWithoutFusion) {
  EXPECT_EQ(passes_of(plan_of("invert,sobel,threshold", {64, 64, 3}, {.fuse = false})),
            (Names{"invert", "gray + derivatives3", "threshold"}));
}

TEST(Plan, ReusesTheBuffersOfIntermediates) {
  const Plan plan = plan_of("median,box,erode,median,box,dilate");
  EXPECT_EQ(plan.images.size(), 7);
  EXPECT_EQ(plan_buffers(plan).bytes.size(), 3);
}

TEST(Plan, NewAmountsMakeNoNewProgram) {
  EXPECT_TRUE(sources_of(plan_of("bilateral:9:50:5,sharpen:1:1,canny:50:150")) ==
              sources_of(plan_of("bilateral:9:20:2,sharpen:1.05:3,canny:10:20")));
  EXPECT_FALSE(sources_of(plan_of("bilateral:9")) == sources_of(plan_of("bilateral:7")));
}

TEST(Plan, NewSizesMakeNoNewProgram) {
  for (const Filter& filter : builtin_filters()) {
    const std::string& example = filter.examples.front();
    EXPECT_TRUE(sources_of(plan_of(example, {640, 480, 3})) == sources_of(plan_of(example, {1031, 777, 3})))
        << example;
  }
}

TEST(Plan, AFolderOfManySizesSharesAFewPrograms) {
  for (const char* chain : {"resize:short=256:antialias=true,crop:224x224", "resize:fit=256x256",
                            "resize:contain=320x320:fill=114", "resize:cover=99x77:method=nearest-exact",
                            "resize:fit=200:method=lanczos:antialias=true:light=linear,pad:square"}) {
    std::set<std::string> programs;
    for (int side = 128; side < 6000; side += side / 8) {
      for (const int height : {side, 512, 777}) {
        for (const std::string& source : sources_of(plan_of(chain, {side, height, 3})))
          programs.insert(source);
      }
    }
    EXPECT_LE(programs.size(), 6) << chain;
  }
}

TEST(Plan, LeavesWorkersBetweenAGroupsHelpers) {
  const Plan plan = plan_of("denoise:patch=15", {100, 8, 3}, {.tuning = {{"denoise/3x8", {1, 8, 2, 1}}}});
  const Pass& pass = plan.passes.back();
  EXPECT_EQ(pass.tiling.group_x, 16);
  // Seven helpers on each side leave two workers.
  EXPECT_EQ(pass.grid.width, 100 / 2 * 16);
}

TEST(Plan, LeavesATunedTilingThatCannotBeShrunkToFit) {
  const Target small{.local_memory = 16384};
  const Plan plan =
      plan_of("bilateral:31", {64, 64, 3}, {.tuning = {{"bilateral/3x8", {32, 1, 8, 8}}}}, small);
  EXPECT_EQ(plan.passes.back().tiling, plan_of("bilateral:31", {64, 64, 3}, {}, small).passes.back().tiling);
}

TEST(Plan, ShrinksTheLargestWindowsToFitASmallDevice) {
  const Target small{.local_memory = 32768, .max_group_size = 64};
  const Plan plan = plan_of("blur:50,erode:255,erode:255:ellipse,bilateral:31,median:9,median:127",
                            {640, 480, 4, Depth::f32}, {}, small);
  for (const Pass& pass : plan.passes) {
    EXPECT_LE(tile_layout(pass).bytes, small.local_memory) << to_string(pass);
    EXPECT_LE(pass.tiling.group_x * pass.tiling.group_y, small.max_group_size) << to_string(pass);
  }
  EXPECT_THROW(plan_of("blur:50", {640, 480, 4, Depth::f32}, {}, {.local_memory = 1024}), DeviceError);
}

}  // namespace
}  // namespace cvocl
