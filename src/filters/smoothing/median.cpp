#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <opencv2/imgproc.hpp>
#include "core/filter.hpp"
#include "core/padding.hpp"
#include "filters/common/deep_median.hpp"
#include "filters/common/lines.hpp"
#include "filters/common/median_network.hpp"
#include "filters/common/nonfinite.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

/// A larger network no longer fits a GPU's registers.
constexpr int kLargestNetwork = 9;

/// A row of the window is one word of bits. At 4K on an H200, 16-bit gray took 1.7 ms so, and 1.9 by sorting.
constexpr int kLargestBitPlanes = 31;

constexpr int kLargestMedian = 127;

Steps network_steps(const Shape& input, int size) {
  KernelStep step = stencil_step("smoothing/median/network.cl", input, size / 2, {},
                                 {{"BORDER", "replicate"}, {"TILE_ENCODING", "keys_of"}});
  step.sources.insert(step.sources.begin(), kernel_file("smoothing/median/keys.cl"));
  step.name = "median" + std::to_string(size);
  step.gpu_tiling = {4, size <= 5 ? 16 : 8, 32, 2};
  step.generate = [size](const Tiling& tiling) {
    return Source{"median network", median_network(size, tiling.rows)};
  };
  const auto lines = [input, size] {
    constexpr int kStack = 4;
    return std::vector{line_step({.file = "median.cl",
                                  .output = input,
                                  .reach = {size / 2, size / 2},
                                  .column_bytes = (size + 2 * kStack) * input.pixel_bytes(),
                                  .defines = {{"STACK", std::to_string(kStack)}, {"BORDER", "replicate"}},
                                  .helpers = {kernel_file("smoothing/median/keys.cl"),
                                              {"median network", median_network(size, kStack)}}})};
  };
  return {lines_or(lines, {step})};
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
  const cv::Size padded(divide_up(input.width, kPlaneWordBits) + 1, input.height + size - 1);
  const Argument::Scratch planes{0, sizeof(std::uint64_t) * 8 * input.sample_bytes() *
                                        input.colour_channels() * padded.width * padded.height};
  const Argument plane_size = Argument::scalar("int2", "padded", std::array{padded.width, padded.height});
  const Source keys = kernel_file("smoothing/median/keys.cl");
  const Source layout = kernel_file("smoothing/median/bit_planes.cl");
  const Defines defines{{"RADIUS", std::to_string(size / 2)}};
  return {KernelStep{.name = "median-slice",
                     .sources = {keys, layout, kernel_file("smoothing/median/slice.cl")},
                     .defines = defines,
                     .arguments = {{"global uint* restrict", "planes", planes}, plane_size},
                     .extent = padded,
                     .gpu_tiling = {1, 1, 4, 32},
                     .cpu_tiling = {1, 1, 8, 16}},
          KernelStep{.name = "median-bits",
                     .sources = {keys, layout, kernel_file("smoothing/median/by_bits.cl")},
                     .output = input,
                     .defines = defines,
                     .arguments = {{"global const ulong* restrict", "planes", planes}, plane_size},
                     .gpu_tiling = {1, 1, 32, 8},
                     .cpu_tiling = {1, 1, 32, 8}}};
}

/// The sorted list shrinks with the tile, so that a small one fits any device.
int sorted_capacity(const Tiling& tiling) {
  const int outputs = tiling.group_x * tiling.span * tiling.group_y * tiling.rows;
  return outputs > 256 ? 2048 : outputs > 64 ? 1024 : 512;
}

Steps sorting_steps(const Shape& input, int size) {
  const auto local_bytes = [entry_bytes = 2 * input.sample_bytes()](const Tiling& tiling) -> std::size_t {
    const int wide = tiling.group_x * tiling.span;
    const int tall = tiling.group_y * tiling.rows;
    // A sample's column and row each fit a byte.
    if (std::max(wide, tall) + kLargestMedian > UINT8_MAX) return UINT32_MAX;
    // WORK_WORDS of the kernel.
    const int work = std::max({272, tall * (round_up(wide + kLargestMedian, 4) + 2) / 2, 16 * (wide + tall)});
    return sorted_capacity(tiling) * entry_bytes + sizeof(std::uint32_t) * (work + 4);
  };
  return {StoreStep{},
          KernelStep{
              .name = "median-sorted",
              .sources = {kernel_file("smoothing/median/keys.cl"), kernel_file("smoothing/median/sorted.cl")},
              .output = input,
              .defines = {{"LARGEST_SIZE", std::to_string(kLargestMedian)}},
              .arguments = {Argument::integer("size", size)},
              .gpu_tiling = {1, 4, 32, 8},
              .cpu_tiling = {32, 32, 1, 1},
              .local_bytes = local_bytes,
              .generate = [](const Tiling& tiling) {
                return Source{"median list", "#define CAPACITY " + std::to_string(sorted_capacity(tiling))};
              }}};
}

Steps median_steps(const Shape& input, int size) {
  if (size <= kLargestNetwork) return network_steps(input, size);
  if (input.depth == Depth::u8) return histogram_steps(input, size);
  return size <= kLargestBitPlanes ? bit_plane_steps(input, size) : sorting_steps(input, size);
}

/// With PoCL 3.1 on one Xeon core, windows of 5 and 9 took 0.3 and 0.06 of OpenCV's time.
CpuTraits median_traits(const Shape& input, int size) {
  if (input.depth != Depth::u8 && size > 5) return {.kernel_work_ratio = size <= kLargestNetwork ? 0.3 : 10};
  CpuTraits traits{.one_thread = true};
  if (size > 3 && size <= kLargestNetwork) traits.kernel_work_ratio = size == 5 ? 0.4 : 0.1;
  return traits;
}

Stage median_stage(const Args& args, const Shape& input) {
  const int size = args.integer("size");
  const auto call = [size](cv::InputArray src, cv::OutputArray dst, Workspace&) {
    // OpenCV has windows over 5 for 8-bit images only.
    if (src.depth() == CV_8U || (size <= 5 && !has_wild_samples(src, INFINITY))) {
      cv::medianBlur(src, dst, size);
    } else {
      deep_median(src, dst, size);
    }
  };
  return {.output = input,
          .footprint = Footprint::around(size / 2),
          .opencv = carrying_alpha(input, call),
          .steps = median_steps(input, size),
          .cpu = median_traits(input, size)};
}

}  // namespace

Filter median_filter() {
  return {.name = "median",
          .help = "The median of a square window, which removes specks and keeps edges.",
          .params = {Param::odd("size", 3, kLargestMedian, "Width of the window").by_default("3")},
          .examples = {"median:5", "median", "median:9", "median:15", "median:35"},
          .bind = median_stage};
}

}  // namespace cvocl
