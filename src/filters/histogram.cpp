#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <opencv2/imgproc.hpp>

#include "core/error.hpp"
#include "filters/compose.hpp"
#include "filters/families.hpp"
#include "filters/histogram_steps.hpp"
#include "filters/pixel_count.hpp"

namespace cvocl {
namespace {

constexpr const char* kFamily = "Histogram";
/// Each tile of a deep image takes 384 KiB.
constexpr int kMostDeepTiles = 32;

/// `call`, which takes 8-bit and 16-bit images, on any depth. Floats are counted as 16-bit samples.
OpenCvCall on_integers(const Shape& input, OpenCvCall call) {
  if (input.depth != Depth::f32) return call;
  return [call = std::move(call)](cv::InputArray src, cv::OutputArray dst, Workspace& workspace) {
    const auto integers = workspace.next();
    const auto result = workspace.next();
    // Converting an infinity is undefined.
    const auto bounded = workspace.next();
    cv::threshold(src, bounded, 1, 0, cv::THRESH_TRUNC);
    convert_samples(bounded, integers, CV_16U, kDeepBins - 1);
    call(integers, result, workspace);
    convert_samples(result, dst, CV_32F, 1.0 / (kDeepBins - 1));
  };
}

/// A stage that changes the luma and keeps the chroma. `call` gets one channel, and `steps` change the first.
Stage luma_stage(const Shape& input, Tolerance tolerance, OpenCvCall call, Steps steps) {
  if (input.has_colour()) {
    steps.insert(steps.begin(), point_step("to_ycrcb", input));
    steps.emplace_back(point_step("from_ycrcb", input));
    call = [bgr = input.order == ChannelOrder::bgr, on_gray = std::move(call)](
               cv::InputArray src, cv::OutputArray dst, Workspace& workspace) {
      const auto ycrcb = workspace.next();
      const auto luma = workspace.next();
      const auto changed = workspace.next();
      cv::cvtColor(src, ycrcb, bgr ? cv::COLOR_BGR2YCrCb : cv::COLOR_RGB2YCrCb);
      cv::extractChannel(ycrcb, luma, 0);
      on_gray(luma, changed, workspace);
      cv::insertChannel(changed, ycrcb, 0);
      // Without the channel count, OpenCV converts a UMat on the host.
      cv::cvtColor(ycrcb, dst, bgr ? cv::COLOR_YCrCb2BGR : cv::COLOR_YCrCb2RGB, 3);
    };
  }
  return {.output = input,
          .tolerance = tolerance,
          .opencv = carrying_alpha(input, std::move(call)),
          .steps = std::move(steps)};
}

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
  histograms.make_tables("equalize", 1);
  const OpenCvCall call = [](cv::InputArray src, cv::OutputArray dst, Workspace&) {
    if (src.depth() == CV_8U) return cv::equalizeHist(src, dst);
    equalize_deep(src, dst);
  };
  return luma_stage(input, input.depth == Depth::f32 ? Tolerance::one_level() : Tolerance::exact(),
                    on_integers(input, call), histograms.apply_table("equalize"));
}

Filter equalize() {
  return {.name = "equalize",
          .family = kFamily,
          .help = "Spreads the luma so that all its levels are about equally common.",
          .examples = {"equalize"},
          .bind = [](const Args&, const Shape& input) { return equalize_stage(input); }};
}

Stage clahe_stage(const Shape& input, double clip, int tiles) {
  require_countable(input);
  if (input.depth != Depth::u8 && tiles > kMostDeepTiles) {
    throw UsageError(fmt::format(
        "a 16-bit or float image takes up to {} tiles; use fewer, or put depth:8 first", kMostDeepTiles));
  }
  // When either side does not divide, OpenCV lengthens both.
  const int extra = input.width % tiles == 0 && input.height % tiles == 0 ? 0 : 1;
  const cv::Size tile(input.width / tiles + extra, input.height / tiles + extra);
  const int bins = bins_of(input);
  const int limit = clip > 0 ? std::max(static_cast<int>(clip * tile.area() / bins), 1) : tile.area();

  HistogramSteps histograms(input, tiles * tiles * bins);
  histograms.count(tiles, tile);
  histograms.make_tables(
      "clahe", tiles * tiles,
      {Argument::integer("tiles", tiles), Argument::integer("tile_area", tile.area()),
       Argument::integer("limit", limit),
       Argument::real("scale", static_cast<float>(bins - 1) / static_cast<float>(tile.area()))});
  const cv::Vec2f tiles_per_pixel(1 / static_cast<float>(tile.width), 1 / static_cast<float>(tile.height));
  // A CLAHE object holds buffers, and threads share a stage.
  const OpenCvCall call = [=](cv::InputArray src, cv::OutputArray dst, Workspace&) {
    cv::createCLAHE(clip, {tiles, tiles})->apply(src, dst);
  };
  return luma_stage(
      input, Tolerance::one_level(), on_integers(input, call),
      histograms.apply_table("clahe", {Argument::integer("tiles", tiles),
                                       Argument::scalar("float2", "tiles_per_pixel", tiles_per_pixel.val)}));
}

Filter clahe() {
  return {.name = "clahe",
          .family = kFamily,
          .help = "Equalizes the luma tile by tile, with a limit on the contrast that this adds.",
          .params = {Param::real("clip", 0, 256,
                                 "The most that a level may count, in multiples of the mean; 0 is no limit")
                         .by_default("2"),
                     Param::integer(
                         "tiles", 1, 64,
                         fmt::format("Tiles along each side; up to {} for deep images", kMostDeepTiles))
                         .by_default("8")},
          .examples = {"clahe:3:2"},
          .bind = [](const Args& args, const Shape& input) {
            return clahe_stage(input, args.real("clip"), args.integer("tiles"));
          }};
}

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
  return luma_stage(input, Tolerance::one_level(), call, histograms.apply_counts("stretch"));
}

Filter normalize() {
  return {.name = "normalize",
          .family = kFamily,
          .help = "Stretches the luma so that its darkest value is black and its brightest white.",
          .examples = {"normalize"},
          .bind = [](const Args&, const Shape& input) { return normalize_stage(input); }};
}

Stage otsu_stage(const Shape& gray) {
  require_countable(gray);
  HistogramSteps histograms(gray, bins_of(gray));
  histograms.count(1, gray.size());
  histograms.make_tables("otsu", 1);
  const OpenCvCall call = [white = bins_of(gray) - 1](cv::InputArray src, cv::OutputArray dst, Workspace&) {
    cv::threshold(src, dst, 0, white, cv::THRESH_BINARY | cv::THRESH_OTSU);
  };
  // Among 65,536 bins the best split's neighbours are as good to within rounding.
  const Tolerance deep{.levels = 1, .outlier_share = 1e-3};
  return {.output = gray,
          .tolerance = gray.depth == Depth::u8 ? Tolerance::exact() : deep,
          .opencv = carrying_alpha(gray, on_integers(gray, call)),
          .steps = histograms.apply_table("otsu")};
}

}  // namespace

Filter otsu_filter() {
  return {.name = "otsu",
          .family = "Binary",
          .help = "Thresholds the luma at the level that best separates dark from bright.",
          .examples = {"otsu"},
          .bind = [](const Args&, const Shape& input) { return on_luma(input, otsu_stage); }};
}

std::vector<Filter> histogram_filters() {
  return {equalize(), clahe(), normalize()};
}

}  // namespace cvocl
