#include <opencv2/imgproc.hpp>
#include "core/filter.hpp"
#include "filters/common/local_threshold.hpp"
#include "filters/common/separable.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

Stage adaptive_stage(const Shape& luma, int size, double offset) {
  return {.output = luma,
          .footprint = Footprint::around(size / 2),
          .opencv =
              [=](cv::InputArray src, cv::OutputArray dst, Workspace&) {
                cv::adaptiveThreshold(src, dst, 255, cv::ADAPTIVE_THRESH_MEAN_C, cv::THRESH_BINARY, size,
                                      offset);
              },
          .steps = comparing_with_window(
              window_sum_steps(luma, size, Border::replicate, 1.0 / (size * size), Depth::u8),
              point_step("binary/adaptive.cl", luma, {Argument::integer("offset", cvCeil(offset))})),
          .cpu = {.one_thread = true}};
}

}  // namespace

Filter adaptive_filter() {
  return {.name = "adaptive",
          .help = "White where the luma is above the mean of its window minus the offset.",
          .params = {Param::odd("size", 3, kLargestBox, "Width of the window").by_default("15"),
                     Param::real("offset", -255, 255, "How far below the mean is still white")
                         .by_default("5")
                         .as_intensity()},
          .examples = {"adaptive:15:5"},
          .bind = [](const Args& args, const Shape& input) {
            return on_8_bit_luma(input, [&](const Shape& luma) {
              return adaptive_stage(luma, args.integer("size"), in_samples(args.real("offset"), luma));
            });
          }};
}

}  // namespace cvocl
