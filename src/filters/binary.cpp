#include <opencv2/imgproc.hpp>

#include "filters/compose.hpp"
#include "filters/families.hpp"
#include "filters/separable.hpp"

namespace cvocl {
namespace {

constexpr const char* kFamily = "Binary";

Stage threshold_stage(const Args& args, const Shape& input) {
  // A float luma that is on the level but for rounding, as in pictures that were once 8-bit, is not above it.
  const double level = input.depth == Depth::f32 ? args.real("level") / 255 + 1e-6
                                                 : std::floor(args.real("level") * input.level());
  return on_luma(input, [&](const Shape& gray) -> Stage {
    const auto call = [level, white = gray.white()](cv::InputArray src, cv::OutputArray dst, Workspace&) {
      cv::threshold(src, dst, level, white, cv::THRESH_BINARY);
    };
    // The last bit of a float luma depends on whether OpenCV's build fuses its multiplications.
    const bool float_luma = input.depth == Depth::f32 && input.has_colour();
    return {.output = gray,
            .footprint = Footprint::same_row(),
            .tolerance = {.outlier_share = float_luma ? 1e-5 : 0},
            .opencv = carrying_alpha(gray, call),
            .steps = {point_step("threshold", gray, {Argument::real("level", level)})}};
  });
}

Filter threshold() {
  return {.name = "threshold",
          .family = kFamily,
          .help = "White where the luma is above the level, black elsewhere.",
          .params = {Param::real("level", 0, 255, "The brightest value that turns black").by_default("127")},
          .examples = {"threshold:60"},
          .bind = threshold_stage};
}

/// Keeps the luma, runs `window` on it, and ends with a point that compares the two.
Steps comparing_with_window(const Steps& window, PointStep compare) {
  Steps steps{StoreStep{"luma"}};
  steps.insert(steps.end(), window.begin(), window.end());
  compare.arguments.insert(compare.arguments.begin(), Argument::pixel("luma", compare.output));
  steps.emplace_back(std::move(compare));
  return steps;
}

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
              point_step("adaptive", luma, {Argument::integer("offset", cvCeil(offset))})),
          .cpu = {.one_thread = true}};
}

Filter adaptive() {
  return {
      .name = "adaptive",
      .family = kFamily,
      .help = "White where the luma is above the mean of its window minus the offset.",
      .params = {Param::odd("size", 3, kLargestBox, "Width of the window").by_default("15"),
                 Param::real("offset", -255, 255, "How far below the mean is still white").by_default("5")},
      .examples = {"adaptive:15:5"},
      .bind = [](const Args& args, const Shape& input) {
        return on_8_bit_luma(input, [&](const Shape& luma) {
          return adaptive_stage(luma, args.integer("size"), args.real("offset"));
        });
      }};
}

/// The constants of kernels/points/sauvola.cl, and the same test on the CPU, which OpenCV's main modules
/// lack.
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
  window.insert(window.begin(), point_step("moments", moments));
  const PointStep compare =
      point_step("sauvola", luma,
                 {Argument::integer("area", size * size), Argument::real("mean_share", sauvola.mean_share),
                  Argument::real("deviation_share", sauvola.deviation_share)});
  return {.output = luma,
          .footprint = Footprint::around(size / 2),
          .opencv = sauvola,
          .steps = comparing_with_window(window, compare),
          .cpu = {.one_thread = true}};
}

Filter sauvola() {
  return {.name = "sauvola",
          .family = kFamily,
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

}  // namespace

std::vector<Filter> binary_filters() {
  return {threshold(), otsu_filter(), adaptive(), sauvola()};
}

}  // namespace cvocl
