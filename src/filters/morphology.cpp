#include <opencv2/imgproc.hpp>

#include "filters/compose.hpp"
#include "filters/families.hpp"

namespace cvocl {
namespace {

/// The comparisons of kernels/lib/pixels.cl.
constexpr const char* kErode = "lesser";
constexpr const char* kDilate = "greater";

/// Up to here comparing every sample is cheaper than a second launch.
constexpr int kLargestSinglePass = 5;

Steps rectangle_steps(const Shape& input, int size, const Defines& defines) {
  const int radius = size / 2;
  const int wide_span = 16 / input.sample_bytes();
  if (size <= kLargestSinglePass) {
    return {KernelStep{.name = "extreme" + std::to_string(size),
                       .sources = {kernel_file("window/extreme_small.cl")},
                       .output = input,
                       .defines = defines,
                       .unit = KernelStep::Unit::samples,
                       .gpu_tiling = {wide_span, 4, 16, 8},
                       .cpu_tiling = {16, 8, 32, 4},
                       .tile_radius = cv::Size(radius, radius)}};
  }
  // Outputs share the middle of their windows, so a wide window wants more of them to a work-item.
  const int longer = size > 31 ? 2 : 1;
  const Source running = kernel_file("window/running_extreme.cl");
  return {KernelStep{.name = "extreme-rows",
                     .sources = {running, kernel_file("window/extreme_rows.cl")},
                     .output = input,
                     .defines = defines,
                     .gpu_tiling = {(input.channels == 1 ? 16 : 8) * longer, 2, 32, 4},
                     .cpu_tiling = {16, 1, 64, 4},
                     .tile_radius = cv::Size(radius, 0)},
          KernelStep{.name = "extreme-columns",
                     .sources = {running, kernel_file("window/extreme_columns.cl")},
                     .output = input,
                     .defines = defines,
                     .unit = KernelStep::Unit::samples,
                     .gpu_tiling = {4, 16 * longer, 32, 4},
                     .cpu_tiling = {16, 16, 32, 2}}};
}

Steps ellipse_steps(const Shape& input, const cv::Mat& element, const Defines& defines) {
  const int radius = element.rows / 2;
  cv::Mat1i half_widths(radius + 2, 1, -1);
  for (int h = 0; h <= radius; ++h) half_widths(h) = cv::countNonZero(element.row(radius + h)) / 2;
  return {KernelStep{.name = "extreme-ellipse",
                     .sources = {kernel_file("window/extreme_ellipse.cl")},
                     .output = input,
                     .defines = defines,
                     .arguments = {{"constant int*", "half_widths", Argument::Table{half_widths}}},
                     .gpu_tiling = {1, 1, 256, 1},
                     .cpu_tiling = {8, 1, 32, 1},
                     .local_bytes = [radius, bytes = input.has_colour() ? 16 : 4](const Tiling& tiling) {
                       return bytes * tiling.group_y * (tiling.group_x * tiling.span + 2 * radius);
                     }}};
}

Stage morphology_stage(const Args& args, const Shape& input, cv::MorphTypes operation,
                       const std::vector<const char*>& extremes) {
  const int size = args.integer("size");
  const bool ellipse = args.text("shape") == "ellipse";
  const cv::Mat element =
      cv::getStructuringElement(ellipse ? cv::MORPH_ELLIPSE : cv::MORPH_RECT, {size, size});
  Steps steps;
  for (const char* extreme : extremes) {
    // OpenCV ignores what lies outside. A repeated edge pixel is in the window already, so it does the same.
    const Defines defines{
        {"EXTREME", extreme}, {"RADIUS", std::to_string(size / 2)}, {"BORDER", "replicate"}};
    std::ranges::move(
        ellipse ? ellipse_steps(input, element, defines) : rectangle_steps(input, size, defines),
        std::back_inserter(steps));
  }
  if (operation == cv::MORPH_TOPHAT) {
    steps.insert(steps.begin(), KeepStep{});
    steps.emplace_back(point_step("tophat", input, {Argument::kept("original", input)}));
  }
  const auto call = [=](cv::InputArray src, cv::OutputArray dst, Temporaries&) {
    cv::morphologyEx(src, dst, operation, element);
  };
  return {.output = input,
          .halo = static_cast<int>(extremes.size()) * (size / 2),
          .opencv = carrying_alpha(input, call),
          .steps = steps};
}

Filter morphology(std::string name, std::string help, cv::MorphTypes operation,
                  std::vector<const char*> extremes, std::vector<std::string> examples) {
  return {.name = std::move(name),
          .family = "Morphology",
          .help = std::move(help),
          .params = {Param::odd("size", 3, 255, "Width of the window").by_default("3"),
                     Param::choice("shape", {"rect", "ellipse"}, "Shape of the window").by_default("rect")},
          .examples = std::move(examples),
          .bind = [operation, extremes = std::move(extremes)](const Args& args, const Shape& input) {
            return morphology_stage(args, input, operation, extremes);
          }};
}

}  // namespace

std::vector<Filter> morphology_filters() {
  return {morphology("erode", "The darkest value in the window.", cv::MORPH_ERODE, {kErode},
                     {"erode", "erode:41"}),
          morphology("dilate", "The brightest value in the window.", cv::MORPH_DILATE, {kDilate},
                     {"dilate:15", "dilate:9:ellipse"}),
          morphology("open", "Erodes and then dilates, which removes bright specks.", cv::MORPH_OPEN,
                     {kErode, kDilate}, {"open:5"}),
          morphology("close", "Dilates and then erodes, which fills dark specks.", cv::MORPH_CLOSE,
                     {kDilate, kErode}, {"close:shape=ellipse"}),
          morphology("tophat", "The image minus its opening: bright details without their background.",
                     cv::MORPH_TOPHAT, {kErode, kDilate}, {"tophat:5"})};
}

}  // namespace cvocl
