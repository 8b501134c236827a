#include <opencv2/imgproc.hpp>

#include "filters/compose.hpp"
#include "filters/families.hpp"

namespace cvocl {
namespace {

std::size_t weak_list_bytes(const Tiling& tiling) {
  return sizeof(std::uint32_t) * (tiling.span + 1) * tiling.rows * tiling.group_x * tiling.group_y;
}

Steps canny_steps(const Shape& luma, int low, int high) {
  const Source forest = kernel_file("canny/forest.cl");
  const Source weak_pixels = kernel_file("canny/weak_pixels.cl");
  const Argument parents{"global uint*", "parents",
                         Argument::Scratch{0, (luma.bytes() + 1) * sizeof(std::uint32_t)}};
  return {KernelStep{.name = "canny-classify",
                     .sources = {forest, kernel_file("canny/classify.cl")},
                     .output = luma,
                     .defines = {{"BORDER", "replicate"}},
                     .arguments = {parents, Argument::integer("low", low), Argument::integer("high", high)},
                     .unit = KernelStep::Unit::samples,
                     .gpu_tiling = {8, 4, 16, 8},
                     .cpu_tiling = {8, 8, 64, 4},
                     .tile_radius = cv::Size(2, 2)},
          KernelStep{.name = "canny-link",
                     .sources = {forest, weak_pixels, kernel_file("canny/link.cl")},
                     .arguments = {parents},
                     .gpu_tiling = {16, 1, 8, 32},
                     .cpu_tiling = {16, 1, 32, 8},
                     .local_bytes = weak_list_bytes},
          KernelStep{.name = "canny-resolve",
                     .sources = {forest, weak_pixels, kernel_file("canny/resolve.cl")},
                     .output = luma,
                     .arguments = {parents},
                     .gpu_tiling = {16, 1, 8, 32},
                     .cpu_tiling = {16, 1, 32, 8},
                     .local_bytes = weak_list_bytes}};
}

Stage canny_stage(const Args& args, const Shape& input) {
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
