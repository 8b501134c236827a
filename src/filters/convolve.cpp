#include <fmt/format.h>

#include <cmath>
#include <opencv2/imgproc.hpp>

#include "core/error.hpp"
#include "filters/compose.hpp"
#include "filters/families.hpp"

namespace cvocl {
namespace {

constexpr int kLargestSide = 31;
constexpr double kLargestWeight = 1e6;

/// The square matrix in `text`, divided by its sum unless that is 0.
cv::Mat1f parse_matrix(std::string_view text) {
  std::vector<double> weights;
  for (std::size_t start = 0; start <= text.size();) {
    const std::string_view field = text.substr(start, text.find('/', start) - start);
    const std::optional<double> weight = parse_number(field);
    if (!weight || std::abs(*weight) > kLargestWeight) {
      throw UsageError(
          fmt::format("weight {}, \"{}\", is not a number from -{} to {}; write them as 1/2/1/2/4/2/1/2/1",
                      weights.size() + 1, field, kLargestWeight, kLargestWeight));
    }
    weights.push_back(*weight);
    start += field.size() + 1;
  }
  const int side = cvRound(std::sqrt(weights.size()));
  if (side * side != std::ssize(weights) || side % 2 == 0 || side < 3 || side > kLargestSide) {
    throw UsageError(
        fmt::format("{} weights are no square with an odd side from 3 to {}; give 9, 25, 49 and so on",
                    weights.size(), kLargestSide));
  }
  // Decimals such as 0.1/0.2/-0.3 sum to 0 only within rounding.
  const double sum = cv::sum(weights)[0];
  const bool balanced = std::abs(sum) <= 1e-9 * cv::norm(weights, cv::NORM_L1);
  cv::Mat1f matrix;
  cv::Mat(weights).reshape(1, side).convertTo(matrix, CV_32F, balanced ? 1 : 1 / sum);
  return matrix;
}

Stage convolve_stage(const Args& args, const Shape& input) {
  const cv::Mat1f matrix = parse_matrix(args.text("weights"));
  const bool blur = cv::countNonZero(matrix < 0) == 0 && cv::countNonZero(matrix) > 0;
  const auto call = [matrix](cv::InputArray src, cv::OutputArray dst, Temporaries&) {
    cv::filter2D(src, dst, -1, matrix, {-1, -1}, 0, kDefaultBorder);
  };
  const int radius = matrix.rows / 2;
  return {.output = input,
          .halo = radius,
          .tolerance = Tolerance::one_level(),
          .opencv = blur ? premultiplied(input, input.depth, call) : carrying_alpha(input, call),
          .steps = {KernelStep{.name = "convolve",
                               .sources = {kernel_file("lib/alpha.cl"), kernel_file("convolve.cl")},
                               .output = input,
                               .defines = {{"BLUR", blur ? "1" : "0"}, white_define(input)},
                               .arguments = {{"constant float*", "weights", Argument::Table{matrix}}},
                               .unit = KernelStep::Unit::samples,
                               .gpu_tiling = {16 / input.sample_bytes(), 4, 16, 8},
                               .cpu_tiling = {16, 4, 32, 8},
                               .tile_radius = cv::Size(radius, radius)}}};
}

}  // namespace

Filter convolve_filter() {
  return {.name = "convolve",
          .family = "Smoothing",
          .help = "Weighs each neighbourhood with your own matrix, divided by its sum unless that is 0.",
          .params = {Param::text("weights", "A square from 3x3 to 31x31, row by row, separated by /")},
          .examples = {"convolve:1/2/1/2/4/2/1/2/1", "convolve:-2/-1/0/-1/1/1/0/1/2"},
          .bind = convolve_stage};
}

}  // namespace cvocl
