#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <opencv2/imgproc.hpp>
#include "core/error.hpp"
#include "core/filter.hpp"
#include "core/text.hpp"
#include "filters/common/length.hpp"
#include "filters/common/opencv_versions.hpp"
#include "filters/common/warp.hpp"

namespace cvocl {
namespace {

/// Clockwise from the top left.
using Corners = std::array<cv::Point2f, 4>;

Corners parse_corners(const std::string& text, const Shape& input) {
  const std::vector<std::string_view> items = list_items(text);
  if (items.size() != 8) {
    throw UsageError(fmt::format(
        "the corners \"{}\" are not eight numbers; give X/Y of each, clockwise from the top left, "
        "as in 10%/0/90%/0/100%/100%/0/100%",
        text));
  }
  const auto coordinate = [&](std::size_t i, int side) {
    const std::optional<double> pixels = parse_length(items[i], side - 1);
    if (pixels && std::abs(*pixels) <= kLongestWarpedSide) return static_cast<float>(*pixels);
    throw UsageError(
        fmt::format("corner {} cannot have \"{}\"; it takes pixels from -{} to {}, or a percentage",
                    i / 2 + 1, items[i], kLongestWarpedSide, kLongestWarpedSide));
  };
  Corners corners;
  for (std::size_t i = 0; i < corners.size(); ++i)
    corners[i] = {coordinate(2 * i, input.width), coordinate(2 * i + 1, input.height)};
  return corners;
}

void check_convex(const Corners& corners, const std::string& text) {
  const auto named = [&](int i) {
    return fmt::format("corner {} ({}, {})", i + 1, corners[i].x, corners[i].y);
  };
  std::vector<int> rightward;
  std::vector<int> leftward;
  for (int i = 0; i < 4; ++i) {
    const cv::Point2d arriving = corners[i] - corners[(i + 3) % 4];
    const cv::Point2d leaving = corners[(i + 1) % 4] - corners[i];
    const double turn = arriving.cross(leaving);
    // Corners that a thousandth of a pixel would put in a line are as bad as those that are.
    if (std::abs(turn) <= 1e-3 * (cv::norm(arriving) + cv::norm(leaving))) {
      throw UsageError(fmt::format(
          "{} is on a neighbour or in a line with both, so the corners {} are degenerate; move it", named(i),
          text));
    }
    (turn > 0 ? rightward : leftward).push_back(i);
  }
  if (leftward.empty()) return;
  if (leftward.size() % 2 == 1) {
    throw UsageError(fmt::format("{} points inward, so the corners {} are concave; move it out",
                                 named((leftward.size() == 1 ? leftward : rightward).front()), text));
  }
  throw UsageError(fmt::format("the corners {} {}; give top left, top right, bottom right and bottom left",
                               text, rightward.empty() ? "go anticlockwise" : "are crossed"));
}

/// Corners are the centres of pixels, so a side has one pixel more than its length.
cv::Size2d size_of_longer_edges(const Corners& corners) {
  const auto edge = [&](int i) { return cv::norm(corners[(i + 1) % 4] - corners[i]); };
  return {std::max({edge(0), edge(2), 1.0}) + 1, std::max({edge(1), edge(3), 1.0}) + 1};
}

/// Takes `rectangle` to `corners`, with a divisor over 0.
cv::Matx33d projection(const Corners& rectangle, const Corners& corners) {
  // The matrix is rounded, so only the inverse of the usual one gives the pixels that OpenCV's users get.
  cv::Matx33d matrix = cv::Matx33d(cv::getPerspectiveTransform(corners.data(), rectangle.data())).inv();
  Corners reached;
  cv::perspectiveTransform(rectangle, reached, matrix);
  // There is no usual one if the horizon passes through the picture's first pixel.
  if (!std::ranges::equal(reached, corners,
                          [](cv::Point2f a, cv::Point2f b) { return cv::norm(a - b) < 0.01; }))
    matrix = cv::getPerspectiveTransform(rectangle.data(), corners.data());
  // Without it, noise would decide a position that lies just halfway, and differently on each backend.
  constexpr double kNudge = 0x1p-30;
  return cv::Matx33d(1, 0, kNudge, 0, 1, kNudge, 0, 0, 1) * matrix * (1 / matrix(2, 2));
}

/// ROUNDER of kernels/lib/base.cl.
constexpr std::uint64_t kRounderBits = 0x4b400000;

using ExactTerms = std::array<std::uint64_t, 4>;

/// The nearest integer, modulo 2^64.
std::uint64_t wrapped(double number) {
  const auto bits = static_cast<std::uint64_t>(std::fmod(std::round(std::abs(number)), 0x1p64));
  return number < 0 ? 0 - bits : bits;
}

/// What kernels/warps/perspective.cl describes. `steps` is how many make a pixel.
std::vector<Argument> projection_arguments(const cv::Matx33d& to_source, const Corners& rectangle,
                                           int steps) {
  const auto divisor = [&](cv::Point2f at) { return (to_source * cv::Vec3d(at.x, at.y, 1))[2]; };
  const auto [anchor, furthest] = std::ranges::minmax(rectangle, {}, divisor);
  const double scale = std::ldexp(1, 60 - std::ilogb(divisor(furthest)));
  std::vector arguments{Argument::scalar("int2", "anchor", cv::Point(anchor))};
  const auto add = [&](const char* name, const cv::Vec3d& from, const ExactTerms& exact) {
    const cv::Vec3d terms = to_source * from;
    const cv::Vec4f rough =
        cv::Vec4d(terms[0] * steps - terms[2] / 2, terms[1] * steps - terms[2] / 2, terms[2], 0);
    arguments.push_back(Argument::scalar("float4", name, rough.val));
    arguments.push_back(Argument::scalar("ulong4", fmt::format("exact_{}", name), exact));
  };
  const auto exact_terms = [&](const cv::Vec3d& from) {
    const cv::Vec3d terms = to_source * from * scale;
    const std::uint64_t z = wrapped(terms[2]);
    const std::uint64_t half = wrapped(terms[2] / 2) - kRounderBits * z;
    return ExactTerms{half - wrapped(terms[0] * steps), half - wrapped(terms[1] * steps), z};
  };
  const cv::Vec3d at_anchor(anchor.x, anchor.y, 1);
  const ExactTerms across = exact_terms({1, 0, 0});
  const ExactTerms down = exact_terms({0, 1, 0});
  ExactTerms start = exact_terms(at_anchor);
  for (std::size_t i = 0; i < start.size(); ++i)
    start[i] -= across[i] * wrapped(anchor.x) + down[i] * wrapped(anchor.y);
  add("across", {1, 0, 0}, across);
  add("down", {0, 1, 0}, down);
  add("start", at_anchor, start);
  return arguments;
}

Stage bind_perspective(const Args& args, const Shape& input) {
  const Corners corners = parse_corners(args.text("corners"), input);
  check_convex(corners, args.text("corners"));
  const cv::Size size = warped_size(args, size_of_longer_edges(corners), input);
  if (size.width < 2 || size.height < 2) {
    throw UsageError(
        fmt::format("a size of {}x{} has no four corners; ask for at least 2x2", size.width, size.height));
  }
  const cv::Point2f last(size - cv::Size(1, 1));
  const Corners rectangle{{{0, 0}, {last.x, 0}, last, {0, last.y}}};
  const cv::Matx33d to_source = projection(rectangle, corners);
  const Sampling sampling = sampling_of(args, input);
  const Warp warp{
      .size = size,
      .positions = "perspective",
      .arguments = projection_arguments(to_source, rectangle, 1 << sampling.fraction_bits()),
      // Arithmetic is the limit here: 39 us for 4K RGB on an H200, against 45 with words to unpack.
      .defines = {{"BYTE_LOADS", "1"}},
      .opencv = [=](cv::InputArray src, cv::OutputArray dst, const cv::Scalar& fill, Workspace&) {
        cv::warpPerspective(src, dst, to_source, size, sampling.method | cv::WARP_INVERSE_MAP,
                            cv::BORDER_CONSTANT, fill);
      }};
  Stage stage = warp_stage(input, warp, sampling);
  // By chance, a position still comes within that noise of halfway.
  stage.tolerance.outlier_share = 1e-6;
  return stage;
}

}  // namespace

Filter perspective_filter() {
  return {
      .name = "perspective",
      .help = "Makes a rectangle of what lies between four corners, as of a page that was seen at a slant.",
      .params = with_sampling_params(
          {Param::text("corners", "X/Y of each, clockwise from the top left, in pixels or with %"),
           Param::text("size", "The result's, such as 800x600 or 800x; by default that of the longer edges")
               .or_absent()}),
      .examples = {"perspective:20%/10%/85%/-3%/98%/90%/4%/100%"},
      .bind = bind_perspective,
      .takes_labels = true};
}

}  // namespace cvocl
