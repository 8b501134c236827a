#include <algorithm>
#include <numeric>
#include <opencv2/imgproc.hpp>
#include "core/filter.hpp"
#include "filters/common/histogram_steps.hpp"
#include "filters/common/luma_tables.hpp"
#include "filters/common/pixel_count.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

/// What cv::equalizeHist does, for 16-bit samples.
void equalize_deep(cv::InputArray src, cv::OutputArray dst) {
  const cv::Mat1w image = src.getMat();
  std::vector<std::size_t> counts(kDeepBins);
  for (const std::uint16_t sample : image) ++counts[sample];
  const std::size_t darkest = *std::ranges::find_if(counts, [](std::size_t count) { return count > 0; });
  if (darkest == image.total()) return src.copyTo(dst);
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  const float scale = (kDeepBins - 1) / static_cast<float>(image.total() - darkest);
  dst.create(image.size(), image.type());
  cv::Mat1w(dst.getMat()).forEach([&](std::uint16_t& sample, const int* at) {
    sample = cv::saturate_cast<std::uint16_t>(static_cast<float>(counts[image(at)] - darkest) * scale);
  });
}

Stage equalize_stage(const Shape& input) {
  require_countable(input);
  HistogramSteps histograms(input, bins_of(input));
  histograms.count(1, input.size());
  histograms.make_tables("equalize", "histogram/equalize/table.cl", 1);
  const OpenCvCall call = [](cv::InputArray src, cv::OutputArray dst, Workspace&) {
    if (src.depth() == CV_8U) return cv::equalizeHist(src, dst);
    equalize_deep(src, dst);
  };
  return luma_stage(input, input.depth == Depth::f32 ? Tolerance::one_level() : Tolerance::exact(),
                    on_integers(input, call), histograms.apply_table("histogram/equalize/equalize.cl"));
}

}  // namespace

Filter equalize_filter() {
  return {.name = "equalize",
          .help = "Spreads the luma so that all its levels are about equally common.",
          .examples = {"equalize"},
          .bind = [](const Args&, const Shape& input) { return equalize_stage(input); }};
}

}  // namespace cvocl
