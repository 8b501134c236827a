#include <fmt/format.h>
#include <opencv2/imgproc.hpp>
#include "core/error.hpp"
#include "core/filter.hpp"
#include "filters/common/opencv_versions.hpp"
#include "filters/common/warp.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

cv::_InputArray as_floats(cv::InputArray samples, Workspace& workspace) {
  if (samples.depth() == CV_32F && kRemapFillsNonfinite) return samples;
  const auto floats = workspace.next();
  convert_samples(samples, floats, CV_32F);
  if (!kRemapFillsNonfinite) {
    constexpr double kOutside = 2.0 * kLongestWarpedSide;
    cv::patchNaNs(floats, kOutside);
    cv::min(floats, cv::Scalar::all(kOutside), floats);
    cv::max(floats, cv::Scalar::all(-kOutside), floats);
  }
  return floats;
}

/// As cv::remap takes them: x and y together and then nothing, or one each.
std::pair<cv::_InputArray, cv::_InputArray> coordinates_in(cv::InputArray map, ChannelOrder order,
                                                           Workspace& workspace) {
  if (map.channels() == 2) return {as_floats(map, workspace), cv::noArray()};
  const auto plane = [&](int channel) {
    const auto samples = workspace.next();
    cv::extractChannel(map, samples, channel);
    return as_floats(samples, workspace);
  };
  return {plane(order == ChannelOrder::bgr ? 2 : 0), plane(1)};
}

Stage bind_remap(const Args& args, const Shape& input) {
  const Shape& map = args.images.at("map");
  if (map.channels < 2) {
    throw UsageError(
        fmt::format("the map {} is read as {}; it needs x in its first channel and y in its second",
                    args.text("map"), to_string(map)));
  }
  const Sampling sampling = sampling_of(args, input);
  const Warp warp{
      .size = warped_size(map.size(), input),
      .positions = "map",
      .arguments = {Argument::rows("map", "map")},
      .defines = {{"MAP_CHANNELS", std::to_string(map.channels)},
                  {"MAP_BYTES", std::to_string(map.sample_bytes())}},
      .opencv = [=](cv::InputArray src, cv::OutputArray dst, const cv::Scalar& fill, Workspace& workspace) {
        const auto [first, second] = coordinates_in(workspace.images.at("map"), input.order, workspace);
        cv::remap(src, dst, first, second, sampling.method, cv::BORDER_CONSTANT, fill);
      }};
  Stage stage = warp_stage(input, warp, sampling);
  stage.operands = OperandAccess::anywhere;
  return stage;
}

}  // namespace

Filter remap_filter() {
  return {.name = "remap",
          .help = "Takes each pixel from the position that a map gives for it.",
          .params = with_sampling_params(
              {Param::image("map", "Its first two channels are x and y in pixels; the result has its size")}),
          .examples = {"colormap,as:map,from:in,remap:@map"},
          .bind = bind_remap,
          .takes_labels = true,
          .wish = Filter::Wish::positions};
}

}  // namespace cvocl
