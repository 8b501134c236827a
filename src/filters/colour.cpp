#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <opencv2/imgproc.hpp>

#include "filters/colour_table.hpp"
#include "filters/compose.hpp"
#include "filters/cube_file.hpp"
#include "filters/families.hpp"

namespace cvocl {
namespace {

constexpr const char* kFamily = "Colour";

Filter copy() {
  return {.name = "copy",
          .family = kFamily,
          .help = "Leaves the pixels as they are; the file is still decoded and encoded.",
          .examples = {"copy"},
          .bind = [](const Args&, const Shape& input) { return copy_stage(input); }};
}

Filter gray() {
  return {.name = "gray",
          .family = kFamily,
          .help = "Keeps the luma, 0.299 R + 0.587 G + 0.114 B.",
          .examples = {"gray"},
          .bind = [](const Args&, const Shape& input) { return gray_stage(input); }};
}

/// A point that changes the colours and leaves the type and alpha alone.
Stage recolouring_stage(const Shape& input, const std::string& point, std::vector<Argument> arguments,
                        OpenCvCall call) {
  return {.output = input,
          .footprint = Footprint::same_row(),
          .tolerance = Tolerance::one_level(),
          .opencv = carrying_alpha(input, std::move(call)),
          .steps = {point_step(point, input, std::move(arguments))}};
}

Stage invert_stage(const Shape& input) {
  Stage stage =
      recolouring_stage(input, "invert", {}, [](cv::InputArray src, cv::OutputArray dst, Workspace&) {
        if (src.depth() == CV_32F) return convert_samples(src, dst, CV_32F, -1, 1);
        cv::bitwise_not(src, dst);
      });
  stage.tolerance = Tolerance::exact();
  return stage;
}

Filter invert() {
  return {.name = "invert",
          .family = kFamily,
          .help = "Makes a negative.",
          .examples = {"invert"},
          .bind = [](const Args&, const Shape& input) { return invert_stage(input); }};
}

Stage gamma_stage(const Shape& input, double exponent) {
  if (input.depth == Depth::u8) {
    cv::Mat1b table(1, 256);
    for (int level = 0; level < table.cols; ++level)
      table(level) = cv::saturate_cast<uchar>(255 * std::pow(level / 255.0, exponent));
    return lookup_stage(input, table);
  }
  return recolouring_stage(input, "gamma", {Argument::real("exponent", exponent)},
                           [=](cv::InputArray src, cv::OutputArray dst, Workspace& workspace) {
                             const auto unit = workspace.next();
                             const auto raised = workspace.next();
                             if (input.depth == Depth::u16) {
                               convert_samples(src, unit, CV_32F, 1 / input.white());
                               cv::pow(unit, exponent, raised);
                               return convert_samples(raised, dst, src.depth(), input.white());
                             }
                             const auto negatives = workspace.next();
                             cv::threshold(src, unit, 0, 0, cv::THRESH_TOZERO);
                             cv::threshold(src, negatives, 0, 0, cv::THRESH_TRUNC);
                             cv::pow(unit, exponent, raised);
                             cv::add(raised, negatives, dst);
                           });
}

Filter gamma() {
  return {.name = "gamma",
          .family = kFamily,
          .help = "Raises each sample to the power 1/gamma; black and white stay.",
          .params = {Param::real("gamma", 0.1, 10, "Over 1 brightens, under 1 darkens").by_default("2.2")},
          .examples = {"gamma:2.2"},
          .bind = [](const Args& args, const Shape& input) {
            return gamma_stage(input, 1 / args.real("gamma"));
          }};
}

Filter contrast() {
  return {.name = "contrast",
          .family = kFamily,
          .help = "Multiplies each sample's distance from mid-gray, then adds a bias.",
          .params = {Param::real("gain", 0, 100, "Over 1 adds contrast").by_default("1.2"),
                     Param::real("bias", -255, 255, "Levels to add").by_default("0")},
          .examples = {"contrast:1.3:-10"},
          .bind = [](const Args& args, const Shape& input) {
            const double gain = args.real("gain");
            const double offset = (1 - gain) * input.white() / 2 + args.real("bias") * input.level();
            return recolouring_stage(input, "contrast",
                                     {Argument::real("gain", gain), Argument::real("offset", offset)},
                                     [=](cv::InputArray src, cv::OutputArray dst, Workspace&) {
                                       convert_samples(src, dst, src.depth(), gain, offset);
                                     });
          }};
}

Stage saturation_stage(const Shape& input, double amount) {
  if (!input.has_colour()) return copy_stage(input);
  const int to_gray = input.order == ChannelOrder::bgr ? cv::COLOR_BGR2GRAY : cv::COLOR_RGB2GRAY;
  return recolouring_stage(input, "saturation", {Argument::real("amount", amount)},
                           [=](cv::InputArray src, cv::OutputArray dst, Workspace& workspace) {
                             const auto luma = workspace.next();
                             const auto grays = workspace.next();
                             cv::cvtColor(src, luma, to_gray);
                             cv::cvtColor(luma, grays, cv::COLOR_GRAY2RGB);
                             cv::addWeighted(src, amount, grays, 1 - amount, 0, dst);
                           });
}

Filter saturation() {
  return {.name = "saturation",
          .family = kFamily,
          .help = "Multiplies each colour's distance from its own luma.",
          .params = {Param::real("amount", 0, 10, "0 is gray, 1 changes nothing").by_default("1.5")},
          .examples = {"saturation:1.6"},
          .bind = [](const Args& args, const Shape& input) {
            return saturation_stage(input, args.real("amount"));
          }};
}

ColourTable colormap_table(cv::ColormapTypes map) {
  cv::Mat1b ramp(1, 256);
  std::iota(ramp.begin(), ramp.end(), 0);
  cv::Mat colours;
  cv::applyColorMap(ramp, colours, map);
  cv::cvtColor(colours, colours, cv::COLOR_BGR2RGB);
  ColourTable table{.size = ramp.cols};
  colours.convertTo(table.entries, CV_32F, 1.0 / 255);
  return table;
}

Filter colormap() {
  static const std::map<std::string, cv::ColormapTypes> kMaps{
      {"autumn", cv::COLORMAP_AUTUMN},
      {"bone", cv::COLORMAP_BONE},
      {"cividis", cv::COLORMAP_CIVIDIS},
      {"cool", cv::COLORMAP_COOL},
      {"deepgreen", cv::COLORMAP_DEEPGREEN},
      {"hot", cv::COLORMAP_HOT},
      {"hsv", cv::COLORMAP_HSV},
      {"inferno", cv::COLORMAP_INFERNO},
      {"jet", cv::COLORMAP_JET},
      {"magma", cv::COLORMAP_MAGMA},
      {"ocean", cv::COLORMAP_OCEAN},
      {"parula", cv::COLORMAP_PARULA},
      {"pink", cv::COLORMAP_PINK},
      {"plasma", cv::COLORMAP_PLASMA},
      {"rainbow", cv::COLORMAP_RAINBOW},
      {"spring", cv::COLORMAP_SPRING},
      {"summer", cv::COLORMAP_SUMMER},
      {"turbo", cv::COLORMAP_TURBO},
      {"twilight", cv::COLORMAP_TWILIGHT},
      {"twilight_shifted", cv::COLORMAP_TWILIGHT_SHIFTED},
      {"viridis", cv::COLORMAP_VIRIDIS},
      {"winter", cv::COLORMAP_WINTER}};
  std::vector<std::string> names;
  std::ranges::transform(kMaps, std::back_inserter(names), [](const auto& map) { return map.first; });
  return {.name = "colormap",
          .family = kFamily,
          .help = "Shows the luma in false colour.",
          .params = {Param::choice("name", names, "One of OpenCV's maps").by_default("viridis")},
          .examples = {"colormap:turbo"},
          .bind = [](const Args& args, const Shape& input) {
            return on_luma(input, [&](const Shape& luma) {
              return colour_table_stage(luma, colormap_table(kMaps.at(args.text("name"))));
            });
          }};
}

Filter lut() {
  Param file = Param::text(
      "file", fmt::format("A .cube file: 3D up to size {}, or 1D up to {}", kLargestCube, kLongestCurve));
  file.names_file = true;
  return {.name = "lut",
          .family = kFamily,
          .help = "Grades the colours with a look-up table, interpolated tetrahedrally.",
          .params = {file},
          .examples = {"lut:samples/teal-orange.cube"},
          .bind = [](const Args& args, const Shape& input) {
            return colour_table_stage(input, read_cube_file(args.text("file")));
          }};
}

Filter depth() {
  return {.name = "depth",
          .family = kFamily,
          .help = "Changes the type of the samples; white stays white.",
          .params = {Param::choice("bits", {"8", "16", "float"}, "The new type")},
          .examples = {"depth:8", "depth:float"},
          .bind = [](const Args& args, const Shape& input) {
            const std::string& bits = args.text("bits");
            return depth_stage(input, bits == "8" ? Depth::u8 : bits == "16" ? Depth::u16 : Depth::f32);
          }};
}

}  // namespace

std::vector<Filter> colour_filters() {
  return {copy(), gray(), invert(), gamma(), contrast(), saturation(), colormap(), lut(), depth()};
}

}  // namespace cvocl
