#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <map>
#include <numbers>
#include <opencv2/imgproc.hpp>

#include "core/error.hpp"
#include "filters/compose.hpp"
#include "filters/families.hpp"
#include "filters/resample.hpp"

namespace cvocl {
namespace {

constexpr const char* kFamily = "Geometry";
constexpr int kLongestSide = 1'000'000;
constexpr double kMostPixels = 1e9;
constexpr double kLargestFactor = 64;
/// cv::warpAffine keeps coordinates in shorts.
constexpr int kLongestWarpedSide = SHRT_MAX - 1;

/// Rounds as cv::resize does, but never to nothing. What does not grow is never refused.
cv::Size checked_size(cv::Size2d wanted, const Shape& input) {
  const cv::Size2d size(std::max(std::nearbyint(wanted.width), 1.0),
                        std::max(std::nearbyint(wanted.height), 1.0));
  if (size.width > std::max(kLongestSide, input.width) ||
      size.height > std::max(kLongestSide, input.height) ||
      size.area() > std::max(kMostPixels, cv::Size2d(input.size()).area())) {
    throw UsageError(fmt::format(
        "the result would be {}x{} pixels, and the limits are {} a side and {} megapixels; ask for less",
        size.width, size.height, kLongestSide, kMostPixels / 1e6));
  }
  return size;
}

/// A small picture says nothing of a change of size. Resampling costs about a nanosecond a sample.
CpuTraits resampling_traits(const Shape& input, cv::Size2d output) {
  return {.seconds = 0.5e-9 * (cv::Size2d(input.size()).area() + output.area()) * input.channels};
}

/// "800x600", or "800x" and "x600", whose open side comes back as 0.
std::optional<cv::Size2d> parse_box(std::string_view text) {
  const std::size_t cross = text.find_first_of("xX");
  if (cross == std::string_view::npos || text.size() == 1) return std::nullopt;
  const auto side = [](std::string_view digits) {
    const double number = parse_number(digits).value_or(0);
    return digits.empty() ? 0 : number >= 1 && number == std::floor(number) ? number : -1;
  };
  const cv::Size2d box(side(text.substr(0, cross)), side(text.substr(cross + 1)));
  return box.width < 0 || box.height < 0 ? std::nullopt : std::optional(box);
}

/// The largest factor that keeps the image inside `box`.
double factor_to_fit(const Shape& input, cv::Size2d box) {
  return std::min(box.width > 0 ? box.width / input.width : HUGE_VAL,
                  box.height > 0 ? box.height / input.height : HUGE_VAL);
}

Scaling scaling_to_fit(const std::string& text, const Shape& input) {
  const auto box = parse_box(parse_number(text) ? text + "x" + text : text);
  if (!box)
    throw UsageError(
        fmt::format("fit cannot be \"{}\"; it takes whole pixels, as in 512x512, 512x or x512", text));
  return {checked_size(cv::Size2d(input.size()) * std::min(factor_to_fit(input, *box), 1.0), input)};
}

Scaling scaling_to(const std::string& text, const Shape& input) {
  const cv::Size2d size = input.size();
  if (const auto box = parse_box(text)) {
    return {checked_size(box->empty() ? size * factor_to_fit(input, *box) : *box, input)};
  }
  const bool percent = text.ends_with('%');
  const double factor =
      parse_number(text.substr(0, text.size() - (percent ? 1 : 0))).value_or(0) / (percent ? 100 : 1);
  if (factor <= 0 || factor > kLargestFactor) {
    throw UsageError(
        fmt::format("size cannot be \"{}\"; it takes a factor over 0 and up to {} (0.5 or 50%), "
                    "pixels (800x600), or one side (800x or x600)",
                    text, kLargestFactor));
  }
  const bool side_vanishes = std::min(size.width, size.height) * factor <= 0.5;
  return {checked_size(size * factor, input), side_vanishes ? std::nullopt : std::optional(factor)};
}

Stage bind_resize(const Args& args, const Shape& input) {
  if (args.has("size") == args.has("fit")) {
    throw UsageError("give either a size or fit, as in resize:0.5, resize:800x600 or resize:fit=512x512");
  }
  const Scaling scaling =
      args.has("fit") ? scaling_to_fit(args.text("fit"), input) : scaling_to(args.text("size"), input);
  const bool shrinks = scaling.size.width <= input.width && scaling.size.height <= input.height;
  const std::map<std::string, int> methods{{"nearest", cv::INTER_NEAREST},
                                           {"linear", cv::INTER_LINEAR},
                                           {"cubic", cv::INTER_CUBIC},
                                           {"area", cv::INTER_AREA},
                                           {"lanczos", cv::INTER_LANCZOS4}};
  const std::string usual_method = shrinks ? "area" : "linear";
  Stage stage =
      resize_stage(input, scaling, methods.at(args.has("method") ? args.text("method") : usual_method));
  stage.cpu = scaling.size == input.size() ? CpuTraits{.seconds = 0} : resampling_traits(input, scaling.size);
  return stage;
}

Filter resize() {
  return {
      .name = "resize",
      .family = kFamily,
      .help = "Scales by a factor, to a size, or down to fit a box.",
      .params =
          {Param::text("size", "A factor (0.5 or 50%), pixels (800x600), or one side (800x or x600)")
               .or_absent(),
           Param::text("fit", "A box such as 512x512; keeps the proportions and never enlarges").or_absent(),
           Param::choice("method", {"nearest", "linear", "cubic", "area", "lanczos"},
                         "By default area when shrinking, else linear")
               .or_absent()},
      .examples = {"resize:0.5", "resize:0.25", "resize:fit=48x48", "resize:1.3",
                   "resize:200x40:method=nearest", "resize:150%:method=lanczos"},
      .bind = bind_resize};
}

/// `count` indices from `first` on, or the same backwards.
std::vector<int> indices(int first, int count, bool backwards = false) {
  std::vector<int> list(count);
  for (int i = 0; i < count; ++i) list[i] = first + (backwards ? count - 1 - i : i);
  return list;
}

Stage bind_crop(const Args& args, const Shape& input) {
  const cv::Rect area(args.integer("x"), args.integer("y"), args.integer("width"), args.integer("height"));
  if (area.br().x > input.width || area.br().y > input.height) {
    throw UsageError(
        fmt::format("{}x{} pixels at {},{} reach outside the {}x{} image; move or shrink the area",
                    area.width, area.height, area.x, area.y, input.width, input.height));
  }
  return {.output = input.with_size(area.size()),
          .opencv =
              [area](cv::InputArray src, cv::OutputArray dst, Workspace&) {
                if (src.isUMat()) {
                  src.getUMat()(area).copyTo(dst);
                } else {
                  src.getMat()(area).copyTo(dst);
                }
              },
          .steps = {pick_step(input, indices(area.x, area.width), indices(area.y, area.height))},
          .cpu = {.seconds = 0}};
}

Filter crop() {
  return {.name = "crop",
          .family = kFamily,
          .help = "Keeps a rectangle, which must lie inside the image.",
          .params = {Param::integer("x", 0, kLongestSide, "Its left column, from 0"),
                     Param::integer("y", 0, kLongestSide, "Its top row, from 0"),
                     Param::integer("width", 1, kLongestSide, "In pixels"),
                     Param::integer("height", 1, kLongestSide, "In pixels")},
          .examples = {"crop:5:2:50:9"},
          .bind = bind_crop};
}

Filter flip() {
  return {.name = "flip",
          .family = kFamily,
          .help = "Mirrors the image.",
          .params = {Param::choice("direction", {"h", "v"}, "h swaps left and right, v top and bottom")
                         .by_default("h")},
          .examples = {"flip:h", "flip:v"},
          .bind = [](const Args& args, const Shape& input) -> Stage {
            const bool across = args.text("direction") == "h";
            return {.output = input,
                    .footprint = across ? Footprint::same_row() : Footprint(),
                    .opencv = [across](cv::InputArray src, cv::OutputArray dst,
                                       Workspace&) { cv::flip(src, dst, across ? 1 : 0); },
                    .steps = {pick_step(input, indices(0, input.width, across),
                                        indices(0, input.height, !across))}};
          }};
}

Stage quarter_turns_stage(const Shape& input, int turns) {
  if (turns == 0) return copy_stage(input);
  const bool sideways = turns != 2;
  const cv::Size size = sideways ? cv::Size(input.height, input.width) : input.size();
  const int code = turns == 1   ? cv::ROTATE_90_CLOCKWISE
                   : turns == 2 ? cv::ROTATE_180
                                : cv::ROTATE_90_COUNTERCLOCKWISE;
  return {
      .output = input.with_size(size),
      .opencv = [code](cv::InputArray src, cv::OutputArray dst, Workspace&) { cv::rotate(src, dst, code); },
      .steps = {pick_step(input, indices(0, size.width, turns != 3), indices(0, size.height, turns != 1),
                          sideways)},
      .cpu = resampling_traits(input, size)};
}

/// `start + i * step` for each i, in the fixed point of kernels/geometry/warp.cl.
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

  KernelStep warp = blending_step("warp", input, input.with_size(size));
  warp.arguments = {position_parts("column_parts", size.width, across, {}),
                    position_parts("row_parts", size.height, down, start)};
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

Filter rotate() {
  return {.name = "rotate",
          .family = kFamily,
          .help =
              "Turns clockwise on a canvas that grows, with black or transparent corners. Right angles lose "
              "nothing.",
          .params = {Param::real("degrees", -360, 360, "Negative turns anticlockwise").by_default("90")},
          .examples = {"rotate:90", "rotate:-12.5"},
          .bind = [](const Args& args, const Shape& input) {
            const double degrees = args.real("degrees");
            return std::fmod(degrees, 90) == 0
                       ? quarter_turns_stage(input, static_cast<int>(degrees / 90 + 4) % 4)
                       : any_angle_stage(input, degrees);
          }};
}

}  // namespace

std::vector<Filter> geometry_filters() {
  return {resize(), crop(), flip(), rotate()};
}

}  // namespace cvocl
