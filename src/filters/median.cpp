#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "filters/compose.hpp"
#include "filters/families.hpp"
#include "filters/median_network.hpp"

namespace cvocl {
namespace {

/// A larger network no longer fits a GPU's registers.
constexpr int kLargestNetwork = 9;

/// OpenCV has windows over 5 for 8-bit images only.
void plain_median(cv::InputArray src, cv::OutputArray dst, int size) {
  cv::Mat padded;
  cv::copyMakeBorder(src, padded, size / 2, size / 2, size / 2, size / 2,
                     cv::BORDER_REPLICATE | cv::BORDER_ISOLATED);
  padded.convertTo(padded, CV_32F);
  const int channels = src.channels();
  cv::Mat medians(src.size(), padded.type());
  cv::parallel_for_({0, medians.rows}, [&](const cv::Range& rows) {
    std::vector<float> window(size * size);
    const auto middle = window.begin() + size * size / 2;
    for (int y = rows.start; y < rows.end; ++y) {
      for (int i = 0; i < medians.cols * channels; ++i) {
        for (int dy = 0; dy < size; ++dy) {
          const float* row = padded.ptr<float>(y + dy) + i;
          for (int dx = 0; dx < size; ++dx) window[dy * size + dx] = row[dx * channels];
        }
        std::ranges::nth_element(window, middle,
                                 [](float a, float b) { return std::is_lt(std::strong_order(a, b)); });
        medians.ptr<float>(y)[i] = *middle;
      }
    }
  });
  medians.convertTo(dst, src.depth());
}

Steps network_steps(const Shape& input, int size) {
  return {KernelStep{.name = "median" + std::to_string(size),
                     .sources = {kernel_file("median/network.cl")},
                     .output = input,
                     .defines = {{"BORDER", "replicate"}},
                     .unit = KernelStep::Unit::samples,
                     .gpu_tiling = {4, size <= 5 ? 16 : 8, 32, 2},
                     .cpu_tiling = {16, 4, 32, 8},
                     .tile_radius = cv::Size(size / 2, size / 2),
                     .generate = [size](const Tiling& tiling) {
                       return Source{"median network", median_network(size, tiling.rows)};
                     }}};
}

Steps histogram_steps(const Shape& input, int size) {
  const int rows = input.depth == Depth::u8 ? 64 : 1;
  return {KeepStep{}, KernelStep{.name = "median-histogram",
                                 .sources = {kernel_file("median/histogram.cl")},
                                 .output = input,
                                 .defines = {{"RADIUS", std::to_string(size / 2)}},
                                 .gpu_tiling = {1, rows, 32, 1},
                                 .cpu_tiling = {1, rows, 32, 1},
                                 .local_bytes = [](const Tiling& tiling) {
                                   return 512 * tiling.group_x * tiling.group_y;
                                 }}};
}

Stage median_stage(const Args& args, const Shape& input) {
  const int size = args.integer("size");
  const auto call = [size](cv::InputArray src, cv::OutputArray dst, Temporaries&) {
    if (size <= 5 || src.depth() == CV_8U) {
      cv::medianBlur(src, dst, size);
    } else {
      plain_median(src, dst, size);
    }
  };
  return {.output = input,
          .halo = size / 2,
          .opencv = carrying_alpha(input, call),
          .steps = size <= kLargestNetwork ? network_steps(input, size) : histogram_steps(input, size)};
}

}  // namespace

Filter median_filter() {
  return {.name = "median",
          .family = "Smoothing",
          .help = "The median of a square window, which removes specks and keeps edges.",
          .params = {Param::odd("size", 3, 127, "Width of the window").by_default("3")},
          .examples = {"median:5", "median", "median:9", "median:15"},
          .bind = median_stage};
}

}  // namespace cvocl
