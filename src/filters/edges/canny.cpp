#include <algorithm>
#include <opencv2/imgproc.hpp>
#include "core/filter.hpp"
#include "core/padding.hpp"
#include "filters/common/lines.hpp"
#include "filters/common/pixel_count.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

constexpr int kWordBits = 32;
/// NODES_PER_WORD of kernels/edges/canny/planes.cl.
constexpr std::size_t kNodesPerWord = 16;

/// Each work-item has room for four pairs of 32-bit nodes, or eight of 16-bit ones.
std::size_t list_bytes(const Tiling& tiling) {
  return 32 * tiling.group_x * tiling.group_y + sizeof(std::uint64_t);
}

/// The classes with their frame, the forest, a bit for each node, and the list. A block with too many nodes
/// to number in 16 bits fits nowhere.
std::size_t label_block_bytes(const Tiling& tiling) {
  const int across = tiling.group_x * tiling.span;
  const int down = tiling.group_y * tiling.rows;
  if (kNodesPerWord * across * down > UINT16_MAX) return UINT32_MAX;
  return list_bytes(tiling) +
         sizeof(std::uint32_t) * (2 * (across + 2) * (down + 2) + (kNodesPerWord + 1) * across * down + 2);
}

Steps tiled_canny_steps(const Shape& luma, int low, int high) {
  const Source planes = kernel_file("edges/canny/planes.cl");
  const Source forest = kernel_file("common/forest.cl");
  const Source joins = kernel_file("edges/canny/joins.cl");
  const cv::Size words(divide_up(luma.width, kWordBits), luma.height);
  const std::size_t word_bytes = sizeof(std::uint32_t) * words.width * words.height;
  const std::vector<Argument> scratch{
      {"global uint2*", "planes", Argument::Scratch{0, 2 * word_bytes}},
      {"global uint*", "rims", Argument::Scratch{1, word_bytes}},
      {"global uint*", "parents", Argument::Scratch{2, kNodesPerWord * word_bytes + sizeof(std::uint32_t)}}};
  return {KernelStep{.name = "canny-classify",
                     .sources = {planes, kernel_file("edges/canny/classify.cl")},
                     .output = luma,
                     .defines = {{"BORDER", "replicate"}},
                     .arguments = {Argument::real("low", low), Argument::real("high", high)},
                     .unit = KernelStep::Unit::samples,
                     .gpu_tiling = {8, 4, 16, 8},
                     .cpu_tiling = {8, 8, 64, 4},
                     .tile_radius = cv::Size(2, 2)},
          KernelStep{.name = "canny-label",
                     .sources = {planes, forest, joins, kernel_file("edges/canny/label.cl")},
                     .defines = {{"FOREST", "local"}, {"NODE_TYPE", "ushort"}, {"JOINS_PER_ITEM", "8"}},
                     .arguments = scratch,
                     .extent = words,
                     .gpu_tiling = {1, 1, 16, 16},
                     .cpu_tiling = {1, 1, 8, 64},
                     .local_bytes = label_block_bytes},
          KernelStep{.name = "canny-link",
                     .sources = {planes, forest, joins, kernel_file("edges/canny/link.cl")},
                     .reads_image = false,
                     .defines = {{"FOREST", "global"}, {"NODE_TYPE", "uint"}, {"JOINS_PER_ITEM", "4"}},
                     .arguments = scratch,
                     .extent = words,
                     .gpu_tiling = {1, 1, 16, 16},
                     .cpu_tiling = {1, 1, 32, 8},
                     .local_bytes = list_bytes},
          KernelStep{.name = "canny-resolve",
                     .sources = {planes, forest, kernel_file("edges/canny/resolve.cl")},
                     .output = luma,
                     .reads_image = false,
                     .defines = {{"FOREST", "global"}},
                     .arguments = scratch,
                     .gpu_tiling = {16, 1, 32, 4},
                     .cpu_tiling = {32, 1, 32, 8}}};
}

std::vector<KernelStep> canny_line_steps(const Shape& luma, int low, int high) {
  const std::size_t word_bytes = sizeof(std::uint32_t) * divide_up(luma.width, kWordBits) * luma.height;
  const Argument planes{"global uint2*", "planes", Argument::Scratch{0, 2 * word_bytes}};
  const Argument stack{"global int*", "stack",
                       Argument::Scratch{1, kNodesPerWord * word_bytes + sizeof(int)}};
  KernelStep paint = line_step({.file = "canny_paint.cl", .output = luma, .arguments = {planes}});
  paint.reads_image = false;
  return {line_step({.file = "canny_classify.cl",
                     .reach = {2, 2},
                     .column_bytes = 18,
                     .defines = {{"BORDER", "replicate"}},
                     .arguments = {planes, Argument::integer("low", low), Argument::integer("high", high)}}),
          KernelStep{.name = "canny_spread",
                     .sources = {kernel_file("lines/canny_spread.cl")},
                     .reads_image = false,
                     .arguments = {planes, stack},
                     .unit = KernelStep::Unit::stretches,
                     .extent = cv::Size(1, 1),
                     .cpu_tiling = {1, 1, 1, 1}},
          paint};
}

Step canny_step(const Shape& luma, int low, int high) {
  return lines_or([=] { return canny_line_steps(luma, low, high); }, tiled_canny_steps(luma, low, high));
}

Stage canny_stage(const Args& args, const Shape& input) {
  require_countable(input);
  return on_8_bit_luma(input, [&](const Shape& luma) -> Stage {
    // OpenCV takes the two in either order, so canny:200 needs no second value.
    const double low = in_samples(std::min(args.real("low"), args.real("high")), luma);
    const double high = in_samples(std::max(args.real("low"), args.real("high")), luma);
    return {.output = luma,
            .opencv = [=](cv::InputArray src, cv::OutputArray dst,
                          Workspace&) { cv::Canny(src, dst, low, high); },
            .steps = {canny_step(luma, cvFloor(low), cvFloor(high))},
            .cpu = {.kernel_work_ratio = 0.3}};
  });
}

}  // namespace

Filter canny_filter() {
  return {
      .name = "canny",
      .help = "Thin white edges: gradients above high, and those above low that connect to them.",
      .params =
          {Param::real("low", 0, 2040, "The gradient that continues an edge").by_default("50").as_intensity(),
           Param::real("high", 0, 2040, "The gradient that starts an edge").by_default("150").as_intensity()},
      .examples = {"canny:50:150", "canny:10:90"},
      .bind = canny_stage};
}

}  // namespace cvocl
