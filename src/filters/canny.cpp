#include <opencv2/imgproc.hpp>

#include "filters/compose.hpp"
#include "filters/families.hpp"
#include "filters/pixel_count.hpp"

namespace cvocl {
namespace {

std::size_t flood_block_bytes(const Tiling& tiling) {
  return 2 * sizeof(std::uint32_t) * (tiling.group_x + 2) * (tiling.group_y * tiling.rows + 2);
}

Steps canny_steps(const Shape& luma, int low, int high) {
  const Source planes = kernel_file("canny/planes.cl");
  const cv::Size words((luma.width + 31) / 32, luma.height);
  const std::size_t word_bytes = sizeof(std::uint32_t) * words.width * words.height;
  const std::vector<Argument> scratch{{"global uint2*", "planes", Argument::Scratch{0, 2 * word_bytes}},
                                      {"global uint*", "parents", Argument::Scratch{1, 16 * word_bytes + 4}}};
  return {
      KernelStep{.name = "canny-classify",
                 .sources = {planes, kernel_file("canny/classify.cl")},
                 .output = luma,
                 .defines = {{"BORDER", "replicate"}},
                 .arguments = {Argument::integer("low", low), Argument::integer("high", high)},
                 .unit = KernelStep::Unit::samples,
                 .gpu_tiling = {8, 4, 16, 8},
                 .cpu_tiling = {8, 8, 64, 4},
                 .tile_radius = cv::Size(2, 2)},
      KernelStep{.name = "canny-flood",
                 .sources = {planes, kernel_file("canny/flood.cl")},
                 .arguments = scratch,
                 .extent = words,
                 .gpu_tiling = {1, 8, 4, 16},
                 .cpu_tiling = {1, 16, 4, 8},
                 .local_bytes = flood_block_bytes},
      KernelStep{.name = "canny-link",
                 .sources = {planes, kernel_file("canny/link.cl")},
                 .reads_image = false,
                 .arguments = scratch,
                 .extent = words,
                 .gpu_tiling = {1, 1, 16, 16},
                 .cpu_tiling = {1, 1, 32, 8},
                 .local_bytes = [](const Tiling& tiling) { return 64 * tiling.group_x * tiling.group_y; }},
      KernelStep{.name = "canny-resolve",
                 .sources = {planes, kernel_file("canny/resolve.cl")},
                 .output = luma,
                 .reads_image = false,
                 .arguments = scratch,
                 .gpu_tiling = {8, 1, 32, 4},
                 .cpu_tiling = {32, 1, 32, 8}}};
}

Stage canny_stage(const Args& args, const Shape& input) {
  require_countable(input);
  // OpenCV takes the two in either order, so canny:200 needs no second value.
  const double low = std::min(args.real("low"), args.real("high"));
  const double high = std::max(args.real("low"), args.real("high"));
  return on_8_bit_luma(input, [&](const Shape& luma) -> Stage {
    return {.output = luma,
            .opencv = [=](cv::InputArray src, cv::OutputArray dst,
                          Temporaries&) { cv::Canny(src, dst, low, high); },
            .steps = canny_steps(luma, cvFloor(low), cvFloor(high))};
  });
}

}  // namespace

Filter canny_filter() {
  return {.name = "canny",
          .family = "Edges",
          .help = "Thin white edges: gradients above high, and those above low that connect to them.",
          .params = {Param::real("low", 0, 2040, "The gradient that continues an edge").by_default("50"),
                     Param::real("high", 0, 2040, "The gradient that starts an edge").by_default("150")},
          .examples = {"canny:50:150", "canny:10:90"},
          .bind = canny_stage};
}

}  // namespace cvocl
