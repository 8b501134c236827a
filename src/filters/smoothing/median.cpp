#include <algorithm>
#include <array>
#include <opencv2/imgproc.hpp>
#include "core/filter.hpp"
#include "core/padding.hpp"
#include "filters/common/median_network.hpp"
#include "filters/compose.hpp"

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
  KernelStep step =
      stencil_step("smoothing/median/network.cl", input, size / 2, {}, {{"BORDER", "replicate"}});
  step.name = "median" + std::to_string(size);
  step.gpu_tiling = {4, size <= 5 ? 16 : 8, 32, 2};
  step.generate = [size](const Tiling& tiling) {
    return Source{"median network", median_network(size, tiling.rows)};
  };
  return {step};
}

Steps histogram_steps(const Shape& input, int size) {
  return {StoreStep{}, KernelStep{.name = "median-histogram",
                                  .sources = {kernel_file("smoothing/median/histogram.cl")},
                                  .output = input,
                                  .defines = {{"RADIUS", std::to_string(size / 2)}},
                                  .gpu_tiling = {1, 64, 32, 1},
                                  .cpu_tiling = {1, 64, 32, 1},
                                  .local_bytes = [](const Tiling& tiling) {
                                    return 512 * tiling.group_x * tiling.group_y;
                                  }}};
}

Steps bit_plane_steps(const Shape& input, int size) {
  constexpr int kPlaneWordBits = 32;
  // The last window's second half-entry is a word past the image.
  const cv::Size padded(divide_up(input.width, kPlaneWordBits) + divide_up(size, kPlaneWordBits),
                        input.height + size - 1);
  const Argument::Scratch planes{0, sizeof(std::uint64_t) * 8 * input.sample_bytes() *
                                        input.colour_channels() * padded.width * padded.height};
  const Argument plane_size = Argument::scalar("int2", "padded", std::array{padded.width, padded.height});
  const Source layout = kernel_file("smoothing/median/bit_planes.cl");
  const Defines defines{{"RADIUS", std::to_string(size / 2)}};
  return {KernelStep{.name = "median-slice",
                     .sources = {layout, kernel_file("smoothing/median/slice.cl")},
                     .defines = defines,
                     .arguments = {{"global uint* restrict", "planes", planes}, plane_size},
                     .extent = padded,
                     .gpu_tiling = {1, 1, 4, 32},
                     .cpu_tiling = {1, 1, 8, 16}},
          KernelStep{.name = "median-bits",
                     .sources = {layout, kernel_file("smoothing/median/by_bits.cl")},
                     .output = input,
                     .defines = defines,
                     .arguments = {{"global const ulong* restrict", "planes", planes}, plane_size},
                     .gpu_tiling = {1, 1, 32, 8},
                     .cpu_tiling = {1, 1, 32, 8}}};
}

Steps median_steps(const Shape& input, int size) {
  if (size <= kLargestNetwork) return network_steps(input, size);
  return input.depth == Depth::u8 ? histogram_steps(input, size) : bit_plane_steps(input, size);
}

/// With PoCL 3.1 on one AMD EPYC core, windows of 5, 7 and 9 took 0.71, 0.06 and 0.09 of OpenCV's time.
CpuTraits median_traits(int size) {
  CpuTraits traits{.one_thread = true};
  if (size > 3 && size <= kLargestNetwork) traits.kernel_work_ratio = size == 5 ? 0.7 : 0.1;
  return traits;
}

Stage median_stage(const Args& args, const Shape& input) {
  const int size = args.integer("size");
  const auto call = [size](cv::InputArray src, cv::OutputArray dst, Workspace&) {
    if (size <= 5 || src.depth() == CV_8U) {
      cv::medianBlur(src, dst, size);
    } else {
      plain_median(src, dst, size);
    }
  };
  return {.output = input,
          .footprint = Footprint::around(size / 2),
          .opencv = carrying_alpha(input, call),
          .steps = median_steps(input, size),
          .cpu = median_traits(size)};
}

}  // namespace

Filter median_filter() {
  return {.name = "median",
          .help = "The median of a square window, which removes specks and keeps edges.",
          .params = {Param::odd("size", 3, 127, "Width of the window").by_default("3")},
          .examples = {"median:5", "median", "median:9", "median:15"},
          .bind = median_stage};
}

}  // namespace cvocl
