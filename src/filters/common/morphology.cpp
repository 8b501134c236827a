#include "filters/common/morphology.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <opencv2/imgproc.hpp>
#include "filters/common/ellipse_cover.hpp"
#include "filters/common/lines.hpp"
#include "filters/common/opencv_morphology.hpp"
#include "filters/common/recall.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

/// The comparisons of kernels/lib/pixels.cl.
constexpr const char* kErode = "lesser";
constexpr const char* kDilate = "greater";

/// Up to these sizes, one launch that holds the window in registers is quickest.
constexpr int kLargestSmallRectangle = 5;

/// At 4K on an H200, registers took 61 us and a cover 92 for 8-bit gray at 31; for RGB at 23, 172 and 143.
int largest_small_ellipse(const Shape& input) {
  return input.has_colour() && input.depth == Depth::u8 ? 21 : 31;
}

/// Lists the steps of an operation with one window.
class MorphologySteps {
 public:
  MorphologySteps(const Shape& input, const cv::Mat& element, bool ellipse)
      : input_(input), element_(element), size_(element.rows), ellipse_(ellipse) {}

  Steps of(cv::MorphTypes operation) && {
    if (operation == cv::MORPH_GRADIENT) {
      add_gradient();
      return std::move(steps_);
    }
    const bool hat = operation == cv::MORPH_TOPHAT || operation == cv::MORPH_BLACKHAT;
    const bool erodes_first =
        operation == cv::MORPH_ERODE || operation == cv::MORPH_OPEN || operation == cv::MORPH_TOPHAT;
    if (hat || is_covered()) steps_.emplace_back(StoreStep{"original"});
    add_extreme(erodes_first ? kErode : kDilate, "original");
    if (operation == cv::MORPH_ERODE || operation == cv::MORPH_DILATE) return std::move(steps_);
    if (is_covered()) steps_.emplace_back(StoreStep{"halfway"});
    add_extreme(erodes_first ? kDilate : kErode, "halfway");
    if (hat) add_difference("original", erodes_first);
    return std::move(steps_);
  }

 private:
  [[nodiscard]] bool is_covered() const { return ellipse_ && size_ > largest_small_ellipse(input_); }

  /// OpenCV ignores what lies outside. A repeated edge pixel is in the window already, so it does the same.
  static Defines defines_of(const char* extreme) { return {{"EXTREME", extreme}, {"BORDER", "replicate"}}; }

  void add_gradient() {
    if (size_ <= kLargestSmallRectangle) {
      KernelStep step = small_window(kDilate);
      step.name = "gradient" + std::to_string(size_);
      step.defines["GRADIENT"] = "1";
      steps_.emplace_back(std::move(step));
      return;
    }
    steps_.emplace_back(StoreStep{"original"});
    add_extreme(kDilate, "original");
    steps_.insert(steps_.end(), {StoreStep{"dilated"}, recall_step("original", input_)});
    add_extreme(kErode, "original");
    add_difference("dilated", true);
  }

  void add_difference(const std::string& stored, bool stored_is_brighter) {
    Argument other = Argument::pixel(stored, input_);
    other.name = "other";
    steps_.emplace_back(point_step("morphology/difference.cl", input_, {other},
                                   {{"OTHER_IS_BRIGHTER", stored_is_brighter ? "1" : "0"}}));
  }

  /// If the window is covered, the current image must have been stored as `stored`.
  void add_extreme(const char* extreme, const std::string& stored) {
    if (is_covered()) {
      add_covered_ellipse(extreme, stored);
    } else if (ellipse_) {
      steps_.emplace_back(small_window(extreme));
    } else {
      const cv::Size reach(size_ / 2, size_ / 2);
      add_rectangle(
          extreme, reach,
          size_ <= kLargestSmallRectangle ? Steps{small_window(extreme)} : two_passes(extreme, reach));
    }
  }

  [[nodiscard]] KernelStep small_window(const char* extreme) const {
    const bool wide = size_ > kLargestSmallRectangle;
    KernelStep step = stencil_step("morphology/extreme/small.cl", input_, size_ / 2, {}, defines_of(extreme));
    step.defines["HALF_WIDTHS"] = fmt::format("{}", fmt::join(half_widths_of(element_), ", "));
    step.name = wide ? "extreme-wide" : "extreme" + std::to_string(size_);
    if (wide) step.gpu_tiling = {4, 16, 32, 4};
    step.cpu_tiling = {16, 8, 32, 4};
    return step;
  }

  void add_rectangle(const char* extreme, cv::Size reach, const Steps& tiled) {
    const bool greatest = std::string_view(extreme) == kDilate;
    steps_.push_back(lines_or({.file = "extreme.cl",
                               .output = input_,
                               .reach = reach,
                               .column_bytes = (2 * reach.height + 3) * input_.pixel_bytes(),
                               .defines = {{"GREATEST", greatest ? "1" : "0"}, {"BORDER", "replicate"}}},
                              tiled));
  }

  [[nodiscard]] Steps two_passes(const char* extreme, cv::Size reach) const {
    // Outputs share the middle of their windows, so a wide window wants more of them to a work-item.
    const int longer = reach.height > 15 ? 2 : 1;
    const Source shared = kernel_file("lib/shared_windows.cl");
    Defines defines = defines_of(extreme);
    const KernelStep across{.name = "extreme-rows",
                            .sources = {shared, kernel_file("morphology/extreme/rows.cl")},
                            .output = input_,
                            .defines = defines,
                            .gpu_tiling = {(input_.channels == 1 ? 16 : 8) * longer, 2, 32, 4},
                            .cpu_tiling = {16, 1, 64, 4},
                            .tile_radius = cv::Size(reach.width, 0)};
    defines["RADIUS"] = std::to_string(reach.height);
    return {across, KernelStep{.name = "extreme-columns",
                               .sources = {shared, kernel_file("morphology/extreme/columns.cl")},
                               .output = input_,
                               .defines = defines,
                               .unit = KernelStep::Unit::samples,
                               .gpu_tiling = {4, 16 * longer, 32, 4},
                               .cpu_tiling = {16, 16, 32, 2}}};
  }

  void add_covered_ellipse(const char* extreme, const std::string& stored) {
    const EllipseCover cover(element_);
    add_rectangle(extreme, cover.reach, two_passes(extreme, cover.reach));
    steps_.emplace_back(
        KernelStep{.name = "extreme-cover",
                   .sources = {kernel_file("morphology/extreme/cover.cl")},
                   .output = input_,
                   .defines = {{"EXTREME", extreme}},
                   .arguments = {{"constant int2*", "centres", Argument::Table{cv::Mat(cover.centres, true)}},
                                 Argument::integer("centre_count", static_cast<int>(cover.centres.size())),
                                 Argument::integer("radius", cover.radius),
                                 Argument::rows("original", stored)},
                   .gpu_tiling = {input_.channels == 1 ? 8 : 4, 1, 32, 8},
                   .cpu_tiling = {32, 1, 8, 8}});
  }

  Shape input_;
  cv::Mat element_;
  int size_;
  bool ellipse_;
  Steps steps_;
};

Stage morphology_stage(const Args& args, const Shape& input, cv::MorphTypes operation) {
  const int size = args.integer("size");
  const bool ellipse = args.text("shape") == "ellipse";
  const cv::Mat element =
      cv::getStructuringElement(ellipse ? cv::MORPH_ELLIPSE : cv::MORPH_RECT, {size, size});
  const bool once =
      operation == cv::MORPH_ERODE || operation == cv::MORPH_DILATE || operation == cv::MORPH_GRADIENT;
  return {.output = input,
          .footprint = Footprint::around((once ? 1 : 2) * (size / 2)),
          .opencv = carrying_alpha(input, opencv_morphology(operation, element)),
          .steps = MorphologySteps(input, element, ellipse).of(operation),
          .cpu = {.one_thread = true}};
}

}  // namespace

Filter morphology_filter(std::string name, std::string help, cv::MorphTypes operation,
                         std::vector<std::string> examples) {
  return {.name = std::move(name),
          .help = std::move(help),
          .params = {Param::odd("size", 3, 255, "Width of the window").by_default("3"),
                     Param::choice("shape", {"rect", "ellipse"}, "Shape of the window").by_default("rect")},
          .examples = std::move(examples),
          .bind = [operation](const Args& args, const Shape& input) {
            return morphology_stage(args, input, operation);
          }};
}

}  // namespace cvocl
