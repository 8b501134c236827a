#include <cmath>
#include <numbers>
#include <opencv2/imgproc.hpp>

#include "core/padding.hpp"
#include "filters/compose.hpp"
#include "filters/families.hpp"
#include "filters/separable.hpp"

namespace cvocl {
namespace {

constexpr const char* kFamily = "Smoothing";

/// The window that OpenCV derives from a sigma. Left to derive it, OpenCV would not use the device.
int gaussian_size(double sigma, const Shape& input) {
  return std::max(3, cvRound(sigma * (input.depth == Depth::u8 ? 3 : 4) * 2 + 1) | 1);
}

/// Where alpha weighs the colours, the sums are floats on every backend.
Tolerance blur_tolerance(const Shape& input) {
  return input.has_alpha() ? Tolerance::one_level() : Tolerance::exact_at_8_bits(input);
}

Stage gaussian_stage(const Shape& input, int size, double sigma, Depth output) {
  const auto call = [=](cv::InputArray src, cv::OutputArray dst, Workspace&) {
    cv::GaussianBlur(src, dst, {size, size}, sigma, sigma, kDefaultBorder);
  };
  return {.output = input.with_depth(output),
          .footprint = Footprint::around(size / 2),
          .tolerance = blur_tolerance(input),
          .opencv = premultiplied(input, output, call),
          .steps = gaussian_steps(input, size, sigma, output)};
}

Filter blur() {
  return {.name = "blur",
          .family = kFamily,
          .help = "A Gaussian blur.",
          .params = {Param::real("sigma", 0.1, 50,
                                 "Standard deviation in pixels; follows size if only that is given")
                         .by_default("1"),
                     Param::odd("size", 3, 401, "Width of the window; follows sigma if absent").or_absent()},
          .examples = {"blur:size=5", "blur", "blur:size=3", "blur:5", "blur:12"},
          .bind = [](const Args& args, const Shape& input) {
            const double sigma = args.has("size") && !args.has("sigma") ? 0 : args.real("sigma");
            const int size = args.has("size") ? args.integer("size") : gaussian_size(sigma, input);
            return gaussian_stage(input, size, sigma, input.depth);
          }};
}

Filter box() {
  return {.name = "box",
          .family = kFamily,
          .help = "The mean of a square window.",
          .params = {Param::odd("size", 3, kLargestBox, "Width of the window").by_default("3")},
          .examples = {"box:15", "box", "box:101"},
          .bind = [](const Args& args, const Shape& input) -> Stage {
            const int size = args.integer("size");
            const auto call = [size](cv::InputArray src, cv::OutputArray dst, Workspace&) {
              cv::blur(src, dst, {size, size}, {-1, -1}, kDefaultBorder);
            };
            return {.output = input,
                    .footprint = Footprint::around(size / 2),
                    .tolerance = blur_tolerance(input),
                    .opencv = premultiplied(input, input.depth, call),
                    .steps = box_steps(input, size),
                    .cpu = {.one_thread = true}};
          }};
}

KernelStep bilateral_step(const Shape& input, int radius, double colour_sigma, double space_sigma) {
  const double half_log2e = std::numbers::log2e / 2;
  return {.name = "bilateral",
          .sources = {kernel_file("lib/weights.cl"), kernel_file("bilateral.cl")},
          .output = input,
          .defines = {{"RADIUS", std::to_string(radius)}, {"ONE_LANE", "!CPU"}},
          .arguments = {Argument::real("colour_scale", std::sqrt(half_log2e) / colour_sigma),
                        Argument::real("space_exponent", -half_log2e / (space_sigma * space_sigma))},
          .gpu_tiling = {4, 2, 16, 16},
          .cpu_tiling = {8, 8, 16, 4},
          .local_bytes = [radius, planes = input.colour_channels()](const Tiling& tiling) {
            return sizeof(float) * planes *
                   round_up(tiling.group_x * tiling.span + 2 * round_up(radius, 4), 4) *
                   (tiling.group_y * tiling.rows + 2 * radius);
          }};
}

Stage bilateral_stage(const Args& args, const Shape& input) {
  const int size = args.integer("size");
  const double colour = args.real("color") * input.level();
  const double space = args.real("space");
  const auto call = [=](cv::InputArray src, cv::OutputArray dst, Workspace& workspace) {
    if (src.depth() != CV_16U) {
      cv::bilateralFilter(src, dst, size, colour, space, kDefaultBorder);
      return;
    }
    const auto floats = workspace.next();
    const auto filtered = workspace.next();
    convert_samples(src, floats, CV_32F);
    cv::bilateralFilter(floats, filtered, size, colour, space, kDefaultBorder);
    convert_samples(filtered, dst, CV_16U);
  };
  return {.output = input,
          .footprint = Footprint::around(size / 2),
          .tolerance = Tolerance::one_level(),
          .opencv = carrying_alpha(input, call),
          .steps = {bilateral_step(input, size / 2, colour, space)}};
}

Filter bilateral() {
  return {
      .name = "bilateral",
      .family = kFamily,
      .help = "Smooths between similar colours only, so edges stay sharp.",
      .params =
          {Param::odd("size", 3, 31, "Width of the window").by_default("9"),
           Param::real("color", 1, 1000, "How different two colours may be and still mix").by_default("50"),
           Param::real("space", 0.1, 1000, "Standard deviation of the weights in pixels").by_default("5")},
      .examples = {"bilateral:9:50:5", "bilateral:15:20:3"},
      .bind = bilateral_stage};
}

Stage sharpen_stage(const Args& args, const Shape& input) {
  const double sigma = args.real("sigma");
  const double amount = args.real("amount");
  // With alpha the backends' blurs may round apart, which the amount would multiply.
  const Stage blurred =
      gaussian_stage(input, gaussian_size(sigma, input), sigma, input.has_alpha() ? Depth::f32 : input.depth);
  Steps steps{StoreStep{"original"}};
  steps.insert(steps.end(), blurred.steps.begin(), blurred.steps.end());
  steps.emplace_back(
      point_step("sharpen", input, {Argument::pixel("original", input), Argument::real("amount", amount)}));
  const auto call = [=, blur = blurred.opencv](cv::InputArray src, cv::OutputArray dst,
                                               Workspace& workspace) {
    const auto soft = workspace.next();
    blur(src, soft, workspace);
    cv::addWeighted(src, 1 + amount, soft, -amount, 0, dst, src.depth());
    if (input.has_alpha()) copy_alpha(src, dst);
  };
  return {.output = input,
          .footprint = blurred.footprint,
          .tolerance = Tolerance::one_level(),
          .opencv = call,
          .steps = steps};
}

Filter sharpen() {
  return {.name = "sharpen",
          .family = kFamily,
          .help = "An unsharp mask: adds the difference from a Gaussian blur.",
          .params = {Param::real("sigma", 0.1, 50, "Size of the detail, in pixels").by_default("1"),
                     Param::real("amount", 0, 10, "How much of the difference to add").by_default("1")},
          .examples = {"sharpen", "sharpen:2:1.5"},
          .bind = sharpen_stage};
}

}  // namespace

std::vector<Filter> smoothing_filters() {
  return {blur(), box(), median_filter(), bilateral(), denoise_filter(), sharpen(), convolve_filter()};
}

}  // namespace cvocl
