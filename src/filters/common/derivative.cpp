#include "filters/common/derivative.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <opencv2/imgproc.hpp>
#include "core/error.hpp"
#include "filters/common/lines.hpp"
#include "filters/common/nonfinite.hpp"
#include "filters/common/stencils_avx2.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

/// OpenCV's taps for one direction, centred in a window of `window` and written as a C list.
std::string tap_list(const cv::Mat1f& taps, int window) {
  std::vector<int> list(window);
  std::copy(taps.begin(), taps.end(), list.begin() + (window - static_cast<int>(taps.total())) / 2);
  return fmt::format("{}", fmt::join(list, ", "));
}

/// Whether OpenCV multiplies a NaN by a weight of 0, or skips it, depends on the window's size.
OpenCvCall skipping_zeros(const cv::Mat1f& weights, const std::string& combine, OpenCvCall call) {
  return [weights, combine, call = std::move(call)](cv::InputArray src, cv::OutputArray dst,
                                                    Workspace& workspace) {
    if (!has_wild_samples(src)) return call(src, dst, workspace);
    const cv::Mat first = plain_correlation(src.getMat(), weights, false);
    if (combine.empty()) return first.copyTo(dst);
    const cv::Mat second = plain_correlation(src.getMat(), weights.t(), false);
    if (combine == "SUM") return cv::add(first, second, dst);
    cv::magnitude(first, second, dst);
  };
}

Stage magnitude_stage(const Shape& gray, int size) {
  Stage stage = derivative_stage(gray, 1, 0, size, "MAGNITUDE",
                                 [size](cv::InputArray src, cv::OutputArray dst, Workspace& workspace) {
                                   if (size == 3 && sobel_magnitude_avx2(src, dst)) return;
                                   const auto gx = workspace.next();
                                   const auto gy = workspace.next();
                                   const auto length = workspace.next();
                                   cv::Sobel(src, gx, CV_32F, 1, 0, size, 1, 0, kDefaultBorder);
                                   cv::Sobel(src, gy, CV_32F, 0, 1, size, 1, 0, kDefaultBorder);
                                   cv::magnitude(gx, gy, length);
                                   convert_samples(length, dst, src.depth());
                                 });
  stage.cpu.paged_bytes = 3 * gray.with_channels(1).with_depth(Depth::f32).bytes();
  return stage;
}

}  // namespace

Stage derivative_stage(const Shape& gray, int dx, int dy, int size, const std::string& combine,
                       OpenCvCall call) {
  cv::Mat1f across;
  cv::Mat1f down;
  cv::getDerivKernels(across, down, dx, dy, size);
  const int window = std::max(size, 3);
  Defines defines{{"ACROSS", tap_list(across, window)}, {"DOWN", tap_list(down, window)}};
  if (!combine.empty()) defines[combine] = "1";
  const Tiling small_window = combine.empty() ? Tiling{8, 6, 32, 4} : Tiling{8, 8, 32, 4};
  KernelStep step = stencil_step("edges/derivative.cl", gray, window / 2, {}, defines);
  step.name = fmt::format("{}{}", combine.empty() ? "derivative" : "derivatives", window);
  step.gpu_tiling = window == 3 && gray.depth == Depth::u8 ? small_window : Tiling{4, 4, 32, 4};
  if (combine == "MAGNITUDE") defines["NARROW"] = "1";
  const LineKernel lines{.file = "derivative.cl",
                         .output = gray,
                         .reach = {window / 2, window / 2},
                         .column_bytes = (window + 4) * gray.pixel_bytes(),
                         .defines = defines};
  return {.output = gray,
          .footprint = Footprint::around(window / 2),
          // The taps of a large window multiply the rounding of a deep image's luma by thousands.
          .tolerance = gray.depth == Depth::u8 ? Tolerance::exact() : Tolerance::one_level(),
          .opencv = carrying_alpha(gray, skipping_zeros(down * across.t(), combine, std::move(call))),
          .steps = {lines_or(lines, {step})},
          .cpu = {.one_thread = true}};
}

Stage gradient_stage(const Args& args, const Shape& input, int size) {
  return on_luma(input, [&](const Shape& gray) {
    if (!args.has("dx") && !args.has("dy")) return magnitude_stage(gray, size);
    const int dx = args.has("dx") ? args.integer("dx") : 0;
    const int dy = args.has("dy") ? args.integer("dy") : 0;
    if (dx + dy == 0)
      throw UsageError("dx and dy are both 0; set one to 1, or leave both out for the magnitude");
    if (size == cv::FILTER_SCHARR && dx + dy > 1)
      throw UsageError("only one of dx and dy can be 1; set the other to 0");
    return derivative_stage(gray, dx, dy, size, "", [=](cv::InputArray src, cv::OutputArray dst, Workspace&) {
      cv::Sobel(src, dst, -1, dx, dy, size, 1, 0, kDefaultBorder);
    });
  });
}

std::vector<Param> order_params(int highest) {
  return {Param::integer("dx", 0, highest, "Order of the derivative across; negative values saturate to 0")
              .or_absent(),
          Param::integer("dy", 0, highest, "Order of the derivative down").or_absent()};
}

}  // namespace cvocl
