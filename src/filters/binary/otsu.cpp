#include <cstdint>
#include <opencv2/imgproc.hpp>
#include "core/filter.hpp"
#include "filters/common/histogram_steps.hpp"
#include "filters/common/luma_tables.hpp"
#include "filters/common/pixel_count.hpp"
#include "filters/common/survey.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

/// Its tally is the brightest bin that turns black, which table.cl leaves at the start of the table.
Measurement otsu_level(const Shape& gray, double white) {
  const auto rows = [white, last_bin = bins_of(gray) - 1](const Tally& tally) {
    return std::vector<Numbers>{{Number{static_cast<double>(tally.at(0)) * white / last_bin}}};
  };
  const auto from_device = [](std::span<const unsigned char> bytes) {
    return Tally(1, repacked<std::int32_t>(bytes).at(0));
  };
  // Among 65,536 bins, rounding may choose a neighbour.
  return {.columns = {{.name = "otsu", .tolerance = gray.depth == Depth::u8 ? 0 : 0.01}},
          .rows = rows,
          .merge = [](Tally& total, const Tally& whole) { total = whole; },
          .slot = HistogramSteps::kTableSlot,
          .bytes = sizeof(std::int32_t),
          .from_device = from_device};
}

Stage otsu_stage(const Shape& gray, double white) {
  require_countable(gray);
  HistogramSteps histograms(gray, bins_of(gray));
  histograms.count(1, gray.size());
  histograms.make_tables("otsu", "binary/otsu/table.cl", 1);
  const OpenCvCall call = [last_bin = bins_of(gray) - 1](cv::InputArray src, cv::OutputArray dst,
                                                         Workspace& workspace) {
    workspace.tallies.emplace_back(1,
                                   cv::threshold(src, dst, 0, last_bin, cv::THRESH_BINARY | cv::THRESH_OTSU));
  };
  // Among 65,536 bins the best split's neighbours are as good to within rounding.
  const Tolerance deep{.levels = 1, .outlier_share = 1e-3};
  return {.output = gray,
          .tolerance = gray.depth == Depth::u8 ? Tolerance::exact() : deep,
          .opencv = carrying_alpha(gray, on_integers(gray, call)),
          .steps = histograms.apply_table("binary/otsu/otsu.cl"),
          .measurements = {otsu_level(gray, white)}};
}

}  // namespace

Filter otsu_filter() {
  return {.name = "otsu",
          .help = "Thresholds the luma at the level that best separates dark from bright.",
          .examples = {"otsu"},
          .bind = [](const Args& args, const Shape& input) {
            return on_luma(input, [&](const Shape& gray) { return otsu_stage(gray, args.white); });
          }};
}

}  // namespace cvocl
