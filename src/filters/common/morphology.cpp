#include "filters/common/morphology.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <opencv2/imgproc.hpp>
#include "filters/compose.hpp"

namespace cvocl {
namespace {

/// Up to these sizes, one launch that holds the window in registers is quickest.
constexpr int kLargestSmallRectangle = 5;
constexpr int kLargestSmallEllipse = 31;

/// How far the window reaches sideways in its centre row and in each row below.
std::vector<int> half_widths_of(const cv::Mat& element) {
  std::vector<int> half_widths;
  for (int y = element.rows / 2; y < element.rows; ++y)
    half_widths.push_back(cv::countNonZero(element.row(y)) / 2);
  return half_widths;
}

Steps small_window_steps(const Shape& input, const cv::Mat& element, Defines defines) {
  const int size = element.rows;
  const bool wide = size > kLargestSmallRectangle;
  defines["HALF_WIDTHS"] = fmt::format("{}", fmt::join(half_widths_of(element), ", "));
  KernelStep step = stencil_step("morphology/extreme/small.cl", input, size / 2, {}, std::move(defines));
  step.name = wide ? "extreme-wide" : "extreme" + std::to_string(size);
  if (wide) step.gpu_tiling = {4, 16, 32, 4};
  step.cpu_tiling = {16, 8, 32, 4};
  return {step};
}

Steps rectangle_steps(const Shape& input, int size, const Defines& defines) {
  // Outputs share the middle of their windows, so a wide window wants more of them to a work-item.
  const int longer = size > 31 ? 2 : 1;
  const Source shared = kernel_file("lib/shared_windows.cl");
  return {KernelStep{.name = "extreme-rows",
                     .sources = {shared, kernel_file("morphology/extreme/rows.cl")},
                     .output = input,
                     .defines = defines,
                     .gpu_tiling = {(input.channels == 1 ? 16 : 8) * longer, 2, 32, 4},
                     .cpu_tiling = {16, 1, 64, 4},
                     .tile_radius = cv::Size(size / 2, 0)},
          KernelStep{.name = "extreme-columns",
                     .sources = {shared, kernel_file("morphology/extreme/columns.cl")},
                     .output = input,
                     .defines = defines,
                     .unit = KernelStep::Unit::samples,
                     .gpu_tiling = {4, 16 * longer, 32, 4},
                     .cpu_tiling = {16, 16, 32, 2}}};
}

Steps ellipse_steps(const Shape& input, const cv::Mat& element, const Defines& defines) {
  const int radius = element.rows / 2;
  cv::Mat1i half_widths(half_widths_of(element), true);
  half_widths.push_back(-1);
  return {KernelStep{.name = "extreme-ellipse",
                     .sources = {kernel_file("morphology/extreme/ellipse.cl")},
                     .output = input,
                     .defines = defines,
                     .arguments = {{"constant int*", "half_widths", Argument::Table{half_widths}}},
                     .gpu_tiling = {1, 1, 256, 1},
                     .cpu_tiling = {8, 1, 32, 1},
                     .local_bytes = [radius, bytes = input.has_colour() ? 16 : 4](const Tiling& tiling) {
                       return bytes * tiling.group_y * (tiling.group_x * tiling.span + 2 * radius);
                     }}};
}

Steps extreme_steps(const Shape& input, const cv::Mat& element, bool ellipse, const char* extreme) {
  const int size = element.rows;
  // OpenCV ignores what lies outside. A repeated edge pixel is in the window already, so it does the same.
  const Defines defines{{"EXTREME", extreme}, {"RADIUS", std::to_string(size / 2)}, {"BORDER", "replicate"}};
  if (size <= (ellipse ? kLargestSmallEllipse : kLargestSmallRectangle))
    return small_window_steps(input, element, defines);
  return ellipse ? ellipse_steps(input, element, defines) : rectangle_steps(input, size, defines);
}

Stage morphology_stage(const Args& args, const Shape& input, cv::MorphTypes operation,
                       const std::vector<const char*>& extremes) {
  const int size = args.integer("size");
  const bool ellipse = args.text("shape") == "ellipse";
  const cv::Mat element =
      cv::getStructuringElement(ellipse ? cv::MORPH_ELLIPSE : cv::MORPH_RECT, {size, size});
  Steps steps;
  for (const char* extreme : extremes) {
    std::ranges::move(extreme_steps(input, element, ellipse, extreme), std::back_inserter(steps));
  }
  if (operation == cv::MORPH_TOPHAT) {
    steps.insert(steps.begin(), StoreStep{"original"});
    steps.emplace_back(point_step("morphology/tophat.cl", input, {Argument::pixel("original", input)}));
  }
  const auto call = [=](cv::InputArray src, cv::OutputArray dst, Workspace&) {
    cv::morphologyEx(src, dst, operation, element);
  };
  return {.output = input,
          .footprint = Footprint::around(static_cast<int>(extremes.size()) * (size / 2)),
          .opencv = carrying_alpha(input, call),
          .steps = steps,
          .cpu = {.one_thread = true}};
}

}  // namespace

Filter morphology_filter(std::string name, std::string help, cv::MorphTypes operation,
                         std::vector<const char*> extremes, std::vector<std::string> examples) {
  return {.name = std::move(name),
          .help = std::move(help),
          .params = {Param::odd("size", 3, 255, "Width of the window").by_default("3"),
                     Param::choice("shape", {"rect", "ellipse"}, "Shape of the window").by_default("rect")},
          .examples = std::move(examples),
          .bind = [operation, extremes = std::move(extremes)](const Args& args, const Shape& input) {
            return morphology_stage(args, input, operation, extremes);
          }};
}

}  // namespace cvocl
