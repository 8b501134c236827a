#include <fmt/format.h>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include "core/error.hpp"
#include "core/filter.hpp"
#include "filters/common/opencv_versions.hpp"
#include "filters/common/warp.hpp"

namespace cvocl {
namespace {

/// What the 32-bit positions of affine_warp_stage hold.
constexpr int kFurthestAffineReach = 1'000'000;

Stage bind_affine(const Args& args, const Shape& input) {
  const std::string& text = args.text("matrix");
  const std::vector<double> numbers = parse_numbers(text).value_or(std::vector<double>());
  if (numbers.size() != 6) {
    throw UsageError(fmt::format(
        "the matrix \"{}\" is not six numbers; write its two rows, as in 1/0.2/0/0/1/0 for a shear", text));
  }
  const cv::Matx23d forward(numbers.data());
  const double falling = forward(0, 0) * forward(1, 1);
  // Decimals such as 0.1/0.3 and 0.3/0.9 are in proportion only within rounding.
  if (!(std::abs(falling - forward(0, 1) * forward(1, 0)) > 1e-12 * std::abs(falling))) {
    throw UsageError(fmt::format(
        "the matrix {} is singular, and would flatten the picture to a line; A*E must differ from B*D",
        text));
  }
  cv::Matx23d to_source;
  cv::invertAffineTransform(forward, to_source);
  const cv::Size size = warped_size(args, input.size(), input);
  for (int axis = 0; axis < 2; ++axis) {
    const double reach = std::abs(to_source(axis, 0)) * size.width +
                         std::abs(to_source(axis, 1)) * size.height + std::abs(to_source(axis, 2));
    if (reach <= kFurthestAffineReach) continue;
    throw UsageError(
        fmt::format("the matrix {} reads over {} pixels away from the picture; shrink or shift it less", text,
                    kFurthestAffineReach));
  }
  return affine_warp_stage(input, to_source, size, sampling_of(args, input));
}

}  // namespace

Filter affine_filter() {
  return {.name = "affine",
          .help = "Moves each pixel (x, y) to (Ax + By + C, Dx + Ey + F).",
          .params = with_sampling_params(
              {Param::text("matrix", "A/B/C/D/E/F, as cv::warpAffine takes them"),
               Param::text("size", "The result's, such as 800x600; by default the input's").or_absent()}),
          .examples = {"affine:0.9/0.25/-4/-0.1/1.1/1.5:fill=white"},
          .bind = bind_affine,
          .takes_labels = true};
}

}  // namespace cvocl
