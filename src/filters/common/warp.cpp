#include "filters/common/warp.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "core/error.hpp"
#include "core/padding.hpp"
#include "filters/common/conform.hpp"
#include "filters/common/fill.hpp"
#include "filters/common/geometry.hpp"
#include "filters/common/opencv_versions.hpp"
#include "filters/common/placement.hpp"
#include "filters/common/resample.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

/// OpenCV's 4x4 weights for each pair of fractions, found by having it read around a single bright point.
cv::Mat1f cubic_warp_weights(bool fixed_point) {
  constexpr int kSteps = cv::INTER_TAB_SIZE;
  constexpr float kParts = 32768;
  cv::Mat2s whole(kSteps * kSteps, 16);
  cv::Mat1w fractions(whole.size());
  for (int row = 0; row < whole.rows; ++row) {
    for (int tap = 0; tap < 16; ++tap) whole(row, tap) = cv::Vec2i(4 - tap % 4, 4 - tap / 4);
    fractions.row(row) = row;
  }
  cv::Mat1f point(7, 7, 0.0F);
  point(3, 3) = 1;
  cv::Mat1f weights;
  cv::remap(point, weights, whole, fractions, cv::INTER_CUBIC);
  for (int row = 0; fixed_point && row < weights.rows; ++row) {
    float* taps = weights[row];
    float excess = -kParts;
    for (int tap = 0; tap < 16; ++tap) {
      taps[tap] = cv::saturate_cast<short>(taps[tap] * kParts);
      excess += taps[tap];
    }
    // The least or the greatest of the lower right four makes the sum whole.
    const std::array last{10, 11, 14, 15};
    taps[std::ranges::min(last, {}, [&](int tap) { return taps[tap] * excess; })] -= excess;
    for (int tap = 0; tap < 16; ++tap) taps[tap] /= kParts;
  }
  return weights;
}

KernelStep warp_step(const Shape& image, const Warp& warp, const Sampling& sampling) {
  KernelStep step = gather_step("warps/warp.cl", image, image.with_size(warp.size), warp.arguments);
  step.name += warp.positions == "affine" ? "" : "_" + warp.positions;
  step.sources.insert(step.sources.end() - 1, kernel_file("warps/" + warp.positions + ".cl"));
  step.defines.insert(warp.defines.begin(), warp.defines.end());
  step.defines["FRACTION_BITS"] = std::to_string(sampling.fraction_bits());
  step.arguments.push_back(fill_argument(sampling.fill, image));
  if (sampling.method == cv::INTER_CUBIC) {
    static const std::array kWeights{cubic_warp_weights(false), cubic_warp_weights(true)};
    const bool plain_bytes = image.depth == Depth::u8 && !image.has_alpha();
    step.defines["CUBIC"] = "1";
    step.arguments.push_back({"global const float4* restrict", "cubic_weights",
                              Argument::Table{kWeights.at(plain_bytes ? 1 : 0)}});
  }
  // Neighbouring work-items then read neighbours: 35 us for 4K RGB on an H200, against 45 with runs of two.
  step.gpu_tiling = {1, 4, 32, 4};
  return step;
}

/// `start + i * step` for each i, in the fixed point of kernels/warps/affine.cl, with `bias` added there.
Argument position_parts(std::string name, int count, const cv::Vec2d& step, const cv::Vec2d& start,
                        int bias) {
  cv::Mat2i parts(1, round_up(count, kRowPadding), cv::Vec2i());
  for (int i = 0; i < count; ++i) parts(i) = cv::Vec2i((step * i + start) * 1024) + cv::Vec2i::all(bias);
  return {"global const int2* restrict", std::move(name), Argument::Table{parts}};
}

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
      .cpu = resampling_traits(input, size),
      .moves = turns == 1   ? cv::Matx23d(0, -1, input.height, 1, 0, 0)
               : turns == 2 ? cv::Matx23d(-1, 0, input.width, 0, -1, input.height)
                            : cv::Matx23d(0, 1, 0, -1, 0, input.width)};
}

Stage any_angle_stage(const Shape& input, double degrees, bool expand, const Sampling& sampling) {
  const double cosine = std::cos(degrees * std::numbers::pi / 180);
  const double sine = std::sin(degrees * std::numbers::pi / 180);
  const cv::Size2d hull(std::ceil(input.width * std::abs(cosine) + input.height * std::abs(sine)),
                        std::ceil(input.width * std::abs(sine) + input.height * std::abs(cosine)));
  const cv::Size size = warped_size(expand ? hull : cv::Size2d(input.size()), input);
  // From the output to the source, centre to centre.
  const cv::Vec2d across(cosine, -sine);
  const cv::Vec2d down(sine, cosine);
  const cv::Vec2d start =
      (cv::Vec2d(input.width - 1, input.height - 1) - across * (size.width - 1) - down * (size.height - 1)) /
      2;
  return affine_warp_stage(input, {across[0], down[0], start[0], across[1], down[1], start[1]}, size,
                           sampling);
}

}  // namespace

std::vector<Param> with_sampling_params(std::vector<Param> own) {
  own.push_back(Param::text("fill", "The colour of what lies outside; by default black or transparent")
                    .or_absent()
                    .as_intensity());
  own.push_back(Param::choice("method", {"nearest", "linear", "cubic"}, "How to read between pixels")
                    .by_default("linear"));
  return own;
}

Sampling sampling_of(const Args& args, const Shape& input) {
  const std::string& method = args.text("method");
  const std::optional<Colour> fill = optional_fill(args);
  const bool labels = input.depth == Depth::i32;
  if (labels && args.has("method") && method != "nearest")
    throw UsageError(fmt::format("method={} would blend labels, which are IDs; leave it out", method));
  if (labels && fill && fill->rgba != Colour().rgba)
    throw UsageError(fmt::format("labels have no colour \"{}\"; leave fill out, for 0", args.text("fill")));
  return {.method = labels || method == "nearest" ? cv::INTER_NEAREST
                    : method == "cubic"           ? cv::INTER_CUBIC
                                                  : cv::INTER_LINEAR,
          .fill = fill};
}

cv::Size warped_size(cv::Size2d wanted, const Shape& input) {
  const cv::Size size = checked_size(wanted, input);
  if (std::max({size.width, size.height, input.width, input.height}) <= kLongestWarpedSide) return size;
  throw UsageError(fmt::format(
      "the image is {}x{} and the result {}x{}; past {} pixels a side nothing warps, and only right angles "
      "turn; resize first",
      input.width, input.height, size.width, size.height, kLongestWarpedSide));
}

cv::Size warped_size(const Args& args, cv::Size2d usual, const Shape& input) {
  if (!args.has("size")) return warped_size(usual, input);
  const std::optional<cv::Size2d> box = parse_box(args.text("size"));
  if (!box) {
    throw UsageError(fmt::format("size cannot be \"{}\"; it takes whole pixels, as in 800x600, 800x or x600",
                                 args.text("size")));
  }
  return warped_size(
      box->empty() ? usual * std::max(box->width / usual.width, box->height / usual.height) : *box, input);
}

Stage warp_stage(const Shape& input, const Warp& warp, const Sampling& sampling) {
  const Shape image = sampling.fill ? sampling.fill->widening(input) : input;
  const bool blends = sampling.method != cv::INTER_NEAREST;
  cv::Scalar fill = sampling.fill ? sampling.fill->samples_in(image) : cv::Scalar();
  for (int c = 0; blends && image.has_alpha() && c < image.colour_channels(); ++c)
    fill[c] *= fill[image.channels - 1];
  const OpenCvCall call = [fill, opencv = warp.opencv](cv::InputArray src, cv::OutputArray dst,
                                                       Workspace& workspace) {
    opencv(src, dst, fill, workspace);
  };
  const bool exact = !blends || (image.depth == Depth::u8 && !image.has_alpha());
  Stage stage{.output = image.with_size(warp.size)};
  stage.tolerance = exact ? Tolerance::exact() : Tolerance::one_level();
  stage.opencv = blends ? premultiplied(image, image.depth, call) : call;
  stage.steps = {warp_step(image, warp, sampling)};
  stage.cpu = resampling_traits(image, warp.size);
  stage.moves.reset();
  return conforming(input, image, std::move(stage));
}

Stage affine_warp_stage(const Shape& input, const cv::Matx23d& to_source, cv::Size size,
                        const Sampling& sampling) {
  const auto column = [&](int i) { return cv::Vec2d(to_source(0, i), to_source(1, i)); };
  const int half_step = 512 >> sampling.fraction_bits();
  const Warp warp{.size = size,
                  .positions = "affine",
                  .arguments = {position_parts("column_parts", size.width, column(0), {}, 0),
                                position_parts("row_parts", size.height, column(1), column(2), half_step)},
                  .opencv = [=](cv::InputArray src, cv::OutputArray dst, const cv::Scalar& fill, Workspace&) {
                    cv::warpAffine(src, dst, to_source, size, sampling.method | cv::WARP_INVERSE_MAP,
                                   cv::BORDER_CONSTANT, fill);
                  }};
  Stage stage = warp_stage(input, warp, sampling);
  cv::Matx23d& moves = stage.moves.emplace();
  cv::invertAffineTransform(to_source, moves);
  // OpenCV counts from the first pixel's centre.
  for (int axis = 0; axis < 2; ++axis) moves(axis, 2) += (1 - moves(axis, 0) - moves(axis, 1)) / 2;
  return stage;
}

Stage turn_stage(const Shape& input, double clockwise_degrees, bool expand, const std::optional<Colour>& fill,
                 int method) {
  const bool can_lie_sideways = expand || input.width == input.height;
  const bool is_lossless = std::fmod(clockwise_degrees, can_lie_sideways ? 90 : 180) == 0;
  // The result's type must not depend on the angle, which may differ from file to file.
  const Shape image = fill ? fill->widening(input) : input;
  Stage stage =
      is_lossless
          ? conforming(input, image, quarter_turns_stage(image, static_cast<int>(clockwise_degrees / 90) & 3))
          : any_angle_stage(input, clockwise_degrees, expand, {method, fill});
  stage.turn_degrees = clockwise_degrees;
  return stage;
}

}  // namespace cvocl
