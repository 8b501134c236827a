#include <fmt/format.h>
#include <algorithm>
#include <climits>
#include <cmath>
#include <numbers>
#include <opencv2/imgproc.hpp>
#include "core/error.hpp"
#include "core/filter.hpp"
#include "filters/common/geometry.hpp"
#include "filters/common/resample.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

/// cv::warpAffine keeps coordinates in shorts.
constexpr int kLongestWarpedSide = SHRT_MAX - 1;

Stage quarter_turns_stage(const Shape& input, int turns) {
  if (turns == 0) return copy_stage(input);
  const bool sideways = turns != 2;
  const cv::Size size = sideways ? cv::Size(input.height, input.width) : input.size();
  const int code = turns == 1   ? cv::ROTATE_90_CLOCKWISE
                   : turns == 2 ? cv::ROTATE_180
                                : cv::ROTATE_90_COUNTERCLOCKWISE;
  const std::vector<int> across = index_run(0, size.width, turns != 3);
  const std::vector<int> down = index_run(0, size.height, turns != 1);
  return {
      .output = input.with_size(size),
      .footprint = sideways ? Footprint() : pick_footprint(input, across, down),
      .opencv = [code](cv::InputArray src, cv::OutputArray dst, Workspace&) { cv::rotate(src, dst, code); },
      .steps = {pick_step(input, across, down, sideways)},
      .cpu = resampling_traits(input, size)};
}

/// `start + i * step` for each i, in the fixed point of kernels/geometry/rotate.cl.
Argument position_parts(std::string name, int count, const cv::Vec2d& step, const cv::Vec2d& start) {
  cv::Mat2i parts(1, count);
  for (int i = 0; i < count; ++i) parts(i) = (step * i + start) * 1024;
  return {"global const int2* restrict", std::move(name), Argument::Table{parts}};
}

Stage any_angle_stage(const Shape& input, double degrees) {
  const double cosine = std::cos(degrees * std::numbers::pi / 180);
  const double sine = std::sin(degrees * std::numbers::pi / 180);
  const cv::Size size =
      checked_size({std::ceil(input.width * std::abs(cosine) + input.height * std::abs(sine)),
                    std::ceil(input.width * std::abs(sine) + input.height * std::abs(cosine))},
                   input);
  if (std::max({size.width, size.height, input.width, input.height}) > kLongestWarpedSide) {
    throw UsageError(
        fmt::format("only right angles work with more than {} pixels a side, before or after; resize first",
                    kLongestWarpedSide));
  }
  // From the output to the source, centre to centre.
  const cv::Vec2d across(cosine, -sine);
  const cv::Vec2d down(sine, cosine);
  const cv::Vec2d start =
      (cv::Vec2d(input.width - 1, input.height - 1) - across * (size.width - 1) - down * (size.height - 1)) /
      2;
  const cv::Matx23d map(across[0], down[0], start[0], across[1], down[1], start[1]);

  KernelStep warp = gather_step("geometry/rotate.cl", input, input.with_size(size),
                                {position_parts("column_parts", size.width, across, {}),
                                 position_parts("row_parts", size.height, down, start)});
  warp.name = "warp";
  warp.gpu_tiling.group_x = 8;
  warp.gpu_tiling.group_y = 16;
  return {.output = input.with_size(size),
          .tolerance = Tolerance::one_level(),
          .opencv = premultiplied(input, input.depth,
                                  [=](cv::InputArray src, cv::OutputArray dst, Workspace&) {
                                    cv::warpAffine(src, dst, map, size,
                                                   cv::INTER_LINEAR | cv::WARP_INVERSE_MAP);
                                  }),
          .steps = {warp},
          .cpu = resampling_traits(input, size)};
}

Stage rotate_stage(const Args& args, const Shape& input) {
  const double degrees = args.real("degrees");
  Stage stage = std::fmod(degrees, 90) == 0
                    ? quarter_turns_stage(input, static_cast<int>(degrees / 90 + 4) % 4)
                    : any_angle_stage(input, degrees);
  stage.turn_degrees = degrees;
  return stage;
}

}  // namespace

Filter rotate_filter() {
  return {.name = "rotate",
          .help =
              "Turns clockwise on a canvas that grows, with black or transparent corners. Right angles lose "
              "nothing.",
          .params = {Param::real("degrees", -360, 360, "Negative turns anticlockwise").by_default("90")},
          .examples = {"rotate:90", "rotate:-12.5"},
          .bind = rotate_stage};
}

}  // namespace cvocl
