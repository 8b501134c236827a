#include <opencv2/imgproc.hpp>
#include "core/filter.hpp"
#include "filters/common/local_threshold.hpp"
#include "filters/common/separable.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

/// The constants of kernels/binary/sauvola/sauvola.cl, and the same test on the CPU, which OpenCV's main
/// modules lack.
struct Sauvola {
  int size;
  float mean_share;
  float deviation_share;

  [[nodiscard]] bool is_white(int luma, int total, std::int64_t squares) const {
    const int area = size * size;
    const std::int64_t spread = area * squares - std::int64_t{total} * total;
    const float excess = static_cast<float>(luma * area) - static_cast<float>(total) * mean_share;
    const float gain = static_cast<float>(total) * deviation_share;
    return excess > 0 && excess * excess > gain * gain * static_cast<float>(spread);
  }

  void operator()(cv::InputArray src, cv::OutputArray dst, Workspace& /*workspace*/) const {
    const cv::Mat1b luma = src.getMat();
    cv::Mat1i totals;
    cv::Mat1d squares;
    cv::boxFilter(luma, totals, CV_32S, {size, size}, {-1, -1}, false);
    cv::sqrBoxFilter(luma, squares, CV_64F, {size, size}, {-1, -1}, false);
    cv::Mat1b result(luma.size());
    result.forEach([&](uchar& pixel, const int* at) {
      pixel = is_white(luma(at), totals(at), static_cast<std::int64_t>(squares(at))) ? 255 : 0;
    });
    result.copyTo(dst);
  }
};

Stage sauvola_stage(const Shape& luma, int size, double k) {
  const Sauvola sauvola{size, static_cast<float>(1 - k), static_cast<float>(k / (128.0 * size * size))};
  const Shape moments = luma.with_channels(3);
  Steps window = window_sum_steps(moments, size, Border::reflect, 1, Depth::f32);
  window.insert(window.begin(), point_step("binary/sauvola/moments.cl", moments));
  const PointStep compare =
      point_step("binary/sauvola/sauvola.cl", luma,
                 {Argument::integer("area", size * size), Argument::real("mean_share", sauvola.mean_share),
                  Argument::real("deviation_share", sauvola.deviation_share)});
  return {.output = luma,
          .footprint = Footprint::around(size / 2),
          .opencv = sauvola,
          .steps = comparing_with_window(window, compare),
          .cpu = {.one_thread = true}};
}

}  // namespace

Filter sauvola_filter() {
  return {.name = "sauvola",
          .help = "Sauvola's threshold for documents: mean * (1 + k * (deviation / 128 - 1)) of the window.",
          .params = {Param::odd("size", 3, kLargestBox, "Width of the window").by_default("25"),
                     Param::real("k", 0, 1, "How much darker than a flat window's mean ink must be")
                         .by_default("0.2")},
          .examples = {"sauvola:25:0.2"},
          .bind = [](const Args& args, const Shape& input) {
            return on_8_bit_luma(input, [&](const Shape& luma) {
              return sauvola_stage(luma, args.integer("size"), args.real("k"));
            });
          }};
}

}  // namespace cvocl
