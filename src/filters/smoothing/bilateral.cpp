#include <cmath>
#include <numbers>
#include <opencv2/imgproc.hpp>
#include "core/filter.hpp"
#include "core/padding.hpp"
#include "filters/common/lines.hpp"
#include "filters/common/nonfinite.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

Step bilateral_step(const Shape& input, int radius, double colour_sigma, double space_sigma) {
  const double half_log2e = std::numbers::log2e / 2;
  const KernelStep tiled{
      .name = "bilateral",
      .sources = {kernel_file("lib/weights.cl"), kernel_file("smoothing/bilateral.cl")},
      .output = input,
      .defines = {{"RADIUS", std::to_string(radius)}, {"ONE_LANE", "!CPU"}},
      .arguments = {Argument::real("colour_scale", std::sqrt(half_log2e) / colour_sigma),
                    Argument::real("space_exponent", -half_log2e / (space_sigma * space_sigma))},
      .gpu_tiling = {4, 2, 16, 16},
      .cpu_tiling = {8, 8, 16, 4},
      .local_bytes = [radius, planes = input.colour_channels()](const Tiling& tiling) {
        return sizeof(float) * planes * round_up(tiling.group_x * tiling.span + 2 * round_up(radius, 4), 4) *
               (tiling.group_y * tiling.rows + 2 * radius);
      }};
  return lines_or({.file = "bilateral.cl",
                   .output = input,
                   .reach = {radius, radius},
                   .column_bytes = (2 * radius + 3) * input.with_depth(Depth::f32).pixel_bytes(),
                   .defines = {{"NARROW", "1"}},
                   .arguments = tiled.arguments},
                  {tiled});
}

/// OpenCV scales its table of weights to the image's range, which must be finite.
void bilateral_with_gaps(const cv::Mat& src, cv::OutputArray dst, int size, double colour, double space) {
  cv::Mat gaps = nonfinite_pixels(src);
  cv::bilateralFilter(src.clone().setTo(0, gaps), dst, size, colour, space, kDefaultBorder);
  const int radius = size / 2;
  cv::Mat1b disc(size, size);
  for (int y = 0; y < size; ++y) {
    for (int x = 0; x < size; ++x)
      disc(y, x) = (x - radius) * (x - radius) + (y - radius) * (y - radius) <= radius * radius ? 1 : 0;
  }
  cv::dilate(gaps, gaps, disc);
  dst.setTo(cv::Scalar::all(NAN), gaps);
}

Stage bilateral_stage(const Args& args, const Shape& input) {
  const int size = args.integer("size");
  const double colour = args.real("color") * input.level();
  const double space = args.real("space");
  const auto call = [=](cv::InputArray src, cv::OutputArray dst, Workspace& workspace) {
    if (has_wild_samples(src)) return bilateral_with_gaps(src.getMat(), dst, size, colour, space);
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
          .steps = {bilateral_step(input, size / 2, colour, space)},
          .cpu = {.kernel_work_ratio = 0.4}};
}

}  // namespace

Filter bilateral_filter() {
  return {.name = "bilateral",
          .help = "Smooths between similar colours only, so edges stay sharp.",
          .params = {Param::odd("size", 3, 31, "Width of the window").by_default("9"),
                     Param::real("color", 1, 1000, "How different two colours may be and still mix")
                         .by_default("50")
                         .as_intensity(),
                     Param::real("space", 0.1, 1000, "Standard deviation of the weights in pixels")
                         .by_default("5")},
          .examples = {"bilateral:9:50:5", "bilateral:15:20:3"},
          .bind = bilateral_stage};
}

}  // namespace cvocl
