#include <fmt/format.h>
#include <algorithm>
#include <opencv2/imgproc.hpp>
#include "core/error.hpp"
#include "core/filter.hpp"
#include "filters/common/histogram_steps.hpp"
#include "filters/common/luma_tables.hpp"
#include "filters/common/pixel_count.hpp"

namespace cvocl {
namespace {

/// Each tile of a deep image takes 384 KiB.
constexpr int kMostDeepTiles = 32;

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
      "clahe", "histogram/clahe/table.cl", tiles * tiles,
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
      histograms.apply_table("histogram/clahe/clahe.cl",
                             {Argument::integer("tiles", tiles),
                              Argument::scalar("float2", "tiles_per_pixel", tiles_per_pixel.val)}));
}

}  // namespace

Filter clahe_filter() {
  return {.name = "clahe",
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

}  // namespace cvocl
