#include "filters/common/separable.hpp"

#include <opencv2/imgproc.hpp>

#include "core/padding.hpp"
#include "filters/common/lines.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

/// Up to this radius a work-item's registers hold the rows of its window, and one launch does both
/// directions.
constexpr int kLargestSinglePass = 3;

/// Above this, sharing partial sums between float windows beats adding each window up.
constexpr int kLargestPlainBox = 21;

Argument taps_argument(const std::string& type, const cv::Mat& taps) {
  return {"constant " + type + "*", "taps", Argument::Table{taps}};
}

/// From the centre outwards.
cv::Mat1d half_gaussian(int size, double sigma) {
  return cv::getGaussianKernel(size, sigma, CV_64F).rowRange(size / 2, size);
}

/// OpenCV's taps for integers, which add up to `whole`, from the centre outwards. Each takes up the rounding
/// error of the one outside it.
cv::Mat1i fixed_point_taps(const cv::Mat1d& taps, int whole) {
  cv::Mat1i fixed(taps.size());
  double error = 0;
  fixed(0) = whole;
  for (int k = taps.rows - 1; k > 0; --k) {
    const double wanted = taps(k) * whole + error;
    fixed(k) = cvRound(wanted);
    error = wanted - fixed(k);
    fixed(0) -= 2 * fixed(k);
  }
  return fixed;
}

KernelStep columns_step(const Shape& input, Depth output, const cv::Mat1f& taps) {
  return {.name = "blur-columns",
          .sources = {kernel_file("lib/alpha.cl"), kernel_file("smoothing/blur/columns.cl")},
          .output = input.with_depth(output),
          .defines = {{"RADIUS", std::to_string(taps.rows - 1)}, white_define(input)},
          .arguments = {taps_argument("float", taps)},
          .unit = KernelStep::Unit::samples,
          .gpu_tiling = {4, 8, 64, 2},
          .cpu_tiling = {16, 4, 32, 8}};
}

/// `first` does both directions if the window is small. If not, it writes sums of depth `between` for
/// `second`.
Steps in_one_or_two_passes(KernelStep first, Depth between, KernelStep second, int radius) {
  first.unit = KernelStep::Unit::samples;
  if (radius <= kLargestSinglePass) {
    first.name += std::to_string(2 * radius + 1);
    first.output = second.output;
    first.tile_radius = {radius, radius};
    return {first};
  }
  first.name += "-rows";
  first.output = second.output->with_depth(between);
  first.tile_radius = {radius, 0};
  first.gpu_tiling = {first.gpu_tiling.span, 2, 32, 4};
  first.cpu_tiling = {16, 1, 64, 4};
  return {first, second};
}

/// Whether these are 1 2 1 or 1 4 6 4 1, which OpenCV takes for a size of 3 or 5 with no sigma.
bool is_binomial(const cv::Mat1d& taps) {
  const std::vector<double> list(taps.begin(), taps.end());
  return list == std::vector{2. / 4, 1. / 4} || list == std::vector{6. / 16, 4. / 16, 1. / 16};
}

LineKernel float_blur_lines(const Shape& input, const cv::Mat1f& taps, Depth output) {
  const int radius = taps.rows - 1;
  return {.file = "float_blur.cl",
          .output = input.with_depth(output),
          .reach = {radius, radius},
          .column_bytes = (2 * radius + 3) * input.with_depth(Depth::f32).pixel_bytes(),
          .defines = {white_define(input), {"NARROW", "1"}},
          .arguments = {taps_argument("float", taps)},
          .helpers = {kernel_file("lib/alpha.cl")}};
}

Steps binomial_alpha_steps(const Shape& input, const cv::Mat1f& taps) {
  const int radius = taps.rows - 1;
  KernelStep step = stencil_step("smoothing/blur/binomial_alpha.cl", input, radius);
  step.name = "binomial-alpha" + std::to_string(2 * radius + 1);
  step.gpu_tiling = step.cpu_tiling = {16, 8, 32, 4};
  return {lines_or(float_blur_lines(input, taps, Depth::u8), {step})};
}

Steps fixed_point_steps(const Shape& input, const cv::Mat1d& real_taps) {
  const cv::Mat1i taps = fixed_point_taps(real_taps, 256);
  const int radius = taps.rows - 1;
  const bool binomial = is_binomial(real_taps);
  KernelStep first{.name = binomial ? "binomial" : "gaussian",
                   .sources = {kernel_file("lib/pairs.cl"), kernel_file("smoothing/blur/fixed_point.cl")},
                   .arguments = {taps_argument("int", taps)},
                   .gpu_tiling = {radius == kLargestSinglePass ? 8 : 16, 8, 32, 4},
                   .cpu_tiling = {16, 8, 32, 4}};
  if (binomial) first.defines["BINOMIAL"] = "1";
  cv::Mat1f column_taps;
  taps.convertTo(column_taps, CV_32F, 1.0 / 65536);
  const LineKernel lines{.file = "byte_blur.cl",
                         .output = input,
                         .reach = {radius, radius},
                         .column_bytes = (2 * radius + 5) * input.channels,
                         .defines = first.defines,
                         .arguments = first.arguments};
  return {lines_or(
      lines, in_one_or_two_passes(first, Depth::u16, columns_step(input, Depth::u8, column_taps), radius))};
}

Steps floating_point_steps(const Shape& input, const cv::Mat1f& taps, Depth output) {
  const KernelStep first{
      .name = "blur",
      .sources = {kernel_file("lib/alpha.cl"), kernel_file("smoothing/blur/floating_point.cl")},
      .defines = {white_define(input)},
      .arguments = {taps_argument("float", taps)},
      .gpu_tiling = {16 / input.sample_bytes(), 8, 32, 4},
      .cpu_tiling = {16, 8, 32, 4}};
  return {
      lines_or(float_blur_lines(input, taps, output),
               in_one_or_two_passes(first, Depth::f32, columns_step(input, output, taps), taps.rows - 1))};
}

Steps wide_float_box_steps(const Shape& input, int size) {
  // TILE_STRIDE of kernels/lib/tile.cl.
  constexpr int kStretch = 16;
  constexpr int kBand = 16;
  const Source alpha = kernel_file("lib/alpha.cl");
  const int reach = (size / kStretch - 1) * kStretch * input.channels;
  return {KernelStep{.name = "box-rows",
                     .sources = {alpha, kernel_file("smoothing/box/rows.cl")},
                     .output = input.with_depth(Depth::f32),
                     .defines = {white_define(input)},
                     .unit = KernelStep::Unit::samples,
                     .gpu_tiling = {4, 2, 256, 1},
                     .cpu_tiling = {16, 1, 64, 1},
                     .tile_radius = cv::Size(size / 2, 0),
                     .local_bytes =
                         [reach](const Tiling& tiling) {
                           return sizeof(float) * tiling.group_y * tiling.rows *
                                  (tiling.group_x * tiling.span + reach);
                         }},
          KernelStep{.name = "box-columns",
                     .sources = {alpha, kernel_file("lib/shared_windows.cl"),
                                 kernel_file("smoothing/box/columns.cl")},
                     .output = input,
                     .defines = {{"RADIUS", std::to_string(size / 2)},
                                 {"BAND", std::to_string(kBand)},
                                 white_define(input)},
                     .arguments = {Argument::real("scale", 1.0 / (size * size))},
                     .unit = KernelStep::Unit::samples,
                     // A strip may start in the middle of a band.
                     .extent = cv::Size(input.width, divide_up(input.height, kBand) + 1),
                     .gpu_tiling = {4, 1, 32, 4},
                     .cpu_tiling = {16, 1, 32, 2}}};
}

}  // namespace

cv::Mat1i gaussian_byte_taps(int size, double sigma) {
  return fixed_point_taps(half_gaussian(size, sigma), 256);
}

Steps gaussian_steps(const Shape& input, int size, double sigma, Depth output) {
  const cv::Mat1d taps = half_gaussian(size, sigma);
  if (input.depth == Depth::u8 && !input.has_alpha()) return fixed_point_steps(input, taps);
  if (output == Depth::u8 && is_binomial(taps)) return binomial_alpha_steps(input, taps);
  if (input.depth != Depth::u16 || input.has_alpha()) return floating_point_steps(input, taps, output);
  constexpr int kWhole = 65536;
  return floating_point_steps(input, cv::Mat1f(fixed_point_taps(taps, kWhole)) / kWhole, output);
}

Steps box_steps(const Shape& input, int size) {
  // A sliding float sum would depend on where it starts, and so on tiling and strips.
  const bool integer_sums = input.depth == Depth::u8 || (input.depth == Depth::u16 && !input.has_alpha());
  if (integer_sums && size / 2 > kLargestSinglePass) {
    return window_sum_steps(input, size, Border::reflect, 1.0 / (size * size), input.depth);
  }
  if (size > kLargestPlainBox) return wide_float_box_steps(input, size);
  return floating_point_steps(input, cv::Mat1f(size / 2 + 1, 1, 1.0F / size), input.depth);
}

Steps window_sum_steps(const Shape& input, int size, Border border, double scale, Depth output) {
  const Defines::value_type border_define{"BORDER", border == Border::reflect ? "reflect" : "replicate"};
  const bool small_sums = input.depth == Depth::u8 && !input.has_alpha();
  return {KernelStep{.name = "sum-rows",
                     .sources = {kernel_file("common/sum_rows.cl")},
                     .output = input.with_depth(small_sums ? Depth::u16 : Depth::f32),
                     .defines = {border_define},
                     .gpu_tiling = {input.channels == 1 || size > 31 ? 16 : 4, 2, 32, 4},
                     .cpu_tiling = {32, 1, 32, 4},
                     .tile_radius = cv::Size(size / 2, 0)},
          KernelStep{.name = "sum-columns",
                     .sources = {kernel_file("lib/alpha.cl"), kernel_file("common/sum_columns.cl")},
                     .output = input.with_depth(output),
                     .defines = {border_define, {"RADIUS", std::to_string(size / 2)}, white_define(input)},
                     .arguments = {Argument::real("scale", scale)},
                     .unit = KernelStep::Unit::samples,
                     .gpu_tiling = {8, 32, 32, 4},
                     .cpu_tiling = {16, 64, 32, 1}}};
}

}  // namespace cvocl
