#include <opencv2/core.hpp>

#include <cfloat>

#include "core/filter.hpp"
#include "filters/common/histogram_steps.hpp"
#include "filters/common/luma_tables.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

Stage normalize_stage(const Shape& input) {
  HistogramSteps histograms(input, 2);
  histograms.find_range();
  // This is cv::normalize, except that it would turn a flat image black, and an infinity would spoil the
  // range.
  const OpenCvCall call = [white = input.white()](cv::InputArray src, cv::OutputArray dst,
                                                  Workspace& workspace) {
    const auto finite = workspace.next();
    if (src.depth() == CV_32F) cv::inRange(src, -FLT_MAX, FLT_MAX, finite);
    double least = 0;
    double most = 0;
    cv::minMaxLoc(src, &least, &most, nullptr, nullptr, finite);
    if (most <= least) return src.copyTo(dst);
    const double scale = white / (most - least);
    convert_samples(src, dst, src.depth(), scale, -least * scale);
  };
  return luma_stage(input, Tolerance::one_level(), call,
                    histograms.apply_counts("histogram/normalize/stretch.cl"));
}

}  // namespace

Filter normalize_filter() {
  return {.name = "normalize",
          .help = "Stretches the luma so that its darkest value is black and its brightest white.",
          .examples = {"normalize"},
          .bind = [](const Args&, const Shape& input) { return normalize_stage(input); }};
}

}  // namespace cvocl
