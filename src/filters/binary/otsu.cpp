#include <opencv2/imgproc.hpp>
#include "core/filter.hpp"
#include "filters/common/histogram_steps.hpp"
#include "filters/common/luma_tables.hpp"
#include "filters/common/pixel_count.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

Stage otsu_stage(const Shape& gray) {
  require_countable(gray);
  HistogramSteps histograms(gray, bins_of(gray));
  histograms.count(1, gray.size());
  histograms.make_tables("otsu", "binary/otsu/table.cl", 1);
  const OpenCvCall call = [white = bins_of(gray) - 1](cv::InputArray src, cv::OutputArray dst, Workspace&) {
    cv::threshold(src, dst, 0, white, cv::THRESH_BINARY | cv::THRESH_OTSU);
  };
  // Among 65,536 bins the best split's neighbours are as good to within rounding.
  const Tolerance deep{.levels = 1, .outlier_share = 1e-3};
  return {.output = gray,
          .tolerance = gray.depth == Depth::u8 ? Tolerance::exact() : deep,
          .opencv = carrying_alpha(gray, on_integers(gray, call)),
          .steps = histograms.apply_table("binary/otsu/otsu.cl")};
}

}  // namespace

Filter otsu_filter() {
  return {.name = "otsu",
          .help = "Thresholds the luma at the level that best separates dark from bright.",
          .examples = {"otsu"},
          .bind = [](const Args&, const Shape& input) { return on_luma(input, otsu_stage); }};
}

}  // namespace cvocl
