#include "io/still/stack_description.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <nlohmann/json.hpp>
#include <numeric>
#include <sstream>
#include <utility>

#include "io/still/metadata/xml.hpp"

namespace cvocl {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

int count_from(std::optional<double> number, int fallback) {
  return number && *number >= 0 && *number <= INT32_MAX ? static_cast<int>(*number) : fallback;
}

/// The dimensions of a stack. `sizes` has one for each of `axes`, from the fastest to the slowest.
struct StackAxes {
  std::string axes;
  std::vector<int> sizes;

  [[nodiscard]] int size_of(char axis) const {
    return axes.find(axis) == kNowhere ? 1 : sizes[axes.find(axis)];
  }
  /// Of those from `first` up to `end`. A double holds whatever a damaged file may say.
  [[nodiscard]] double product(std::size_t first, std::size_t end = kNowhere) const {
    return std::accumulate(sizes.begin() + first, sizes.begin() + std::min(end, sizes.size()), 1.0,
                           std::multiplies());
  }
  /// Where the axes that count pages begin.
  [[nodiscard]] std::size_t first_of_pages() const { return axes.find('Y') + 1; }
};

// ImageJ writes lines of KEY=VALUE.

using ImagejLines = std::vector<std::pair<std::string, std::string>>;

/// None for another kind of description.
ImagejLines imagej_lines(std::string_view description) {
  ImagejLines lines;
  if (!description.starts_with("ImageJ=")) return lines;
  std::istringstream text{std::string(description)};
  for (std::string line; std::getline(text, line);) {
    if (const std::size_t sign = line.find('='); sign != kNowhere)
      lines.emplace_back(line.substr(0, sign), line.substr(sign + 1));
  }
  return lines;
}

std::string imagej_text(const ImagejLines& lines) {
  std::string text;
  for (const auto& [key, value] : lines) text += fmt::format("{}={}\n", key, value);
  return text;
}

std::optional<double> imagej_number(const ImagejLines& lines, std::string_view key) {
  const auto found = std::ranges::find(lines, key, &ImagejLines::value_type::first);
  return found != lines.end() ? std::optional(std::strtod(found->second.c_str(), nullptr)) : std::nullopt;
}

StackAxes imagej_axes(const ImagejLines& lines) {
  const auto count = [&](const char* key) { return count_from(imagej_number(lines, key), 1); };
  StackAxes stack{"CZT", {count("channels"), count("slices"), count("frames")}};
  if (stack.product(1) == 1) stack.sizes[1] = std::max(1, count("images") / std::max(1, stack.sizes[0]));
  return stack;
}

/// The lines about the sizes of pixels and the time between frames.
std::string imagej_calibration(ImagejLines lines) {
  constexpr std::array kKeys{"ImageJ",  "unit",      "yunit",   "zunit",  "tunit",
                             "spacing", "finterval", "xorigin", "yorigin"};
  std::erase_if(lines, [&](const auto& line) { return std::ranges::count(kKeys, line.first) == 0; });
  return imagej_text(lines);
}

/// Returns false if the origin had to go.
bool move_imagej_origin(std::string& description, const Movement& movement) {
  ImagejLines lines = imagej_lines(description);
  const cv::Point2d origin(imagej_number(lines, "xorigin").value_or(0),
                           imagej_number(lines, "yorigin").value_or(0));
  if (std::erase_if(lines,
                    [](const auto& line) { return line.first == "xorigin" || line.first == "yorigin"; }) == 0)
    return true;
  if (movement.map) {
    lines.emplace_back("xorigin", fmt::format("{}", movement.of(origin).x));
    lines.emplace_back("yorigin", fmt::format("{}", movement.of(origin).y));
  }
  description = imagej_text(lines);
  return movement.map.has_value();
}

// tifffile writes JSON, with the array's shape and perhaps a letter for each axis.

using ShapeJson = nlohmann::ordered_json;

/// Null for another kind of description.
ShapeJson tifffile_object(std::string_view description) {
  constexpr int kDeepest = 64;
  if (!description.starts_with('{')) return {};
  ShapeJson object = ShapeJson::parse(
      description, [](int depth, auto, auto&) { return depth < kDeepest; }, false);
  const bool has_shape = object.contains("shape") && object["shape"].is_array() &&
                         std::ranges::all_of(object["shape"], &ShapeJson::is_number_unsigned);
  return has_shape ? object : ShapeJson();
}

StackAxes tifffile_axes(const ShapeJson& object) {
  StackAxes stack{object.contains("axes") && object["axes"].is_string() ? object["axes"].get<std::string>()
                                                                        : ""};
  for (const ShapeJson& size : object["shape"]) stack.sizes.push_back(count_from(size.get<double>(), 0));
  if (stack.axes.size() != stack.sizes.size()) stack.axes.clear();
  std::ranges::reverse(stack.axes);
  std::ranges::reverse(stack.sizes);
  return stack;
}

std::string tifffile_description(ShapeJson object, const Shape& page, int page_count) {
  const StackAxes old = tifffile_axes(object);
  // The slowest axes stay as far as they count the pages.
  std::size_t first = old.sizes.size();
  const std::size_t of_page = first > 2 && old.sizes.front() <= 4 ? 3 : 2;
  while (first > 2 && (old.product(first) < page_count || (first > of_page && old.sizes[first - 1] == 1)) &&
         (old.axes.empty() || first > old.first_of_pages()))
    --first;
  StackAxes stack = page.channels > 1 ? StackAxes{"SXY", {page.channels, page.width, page.height}}
                                      : StackAxes{"XY", {page.width, page.height}};
  if (old.product(first) == page_count) {
    stack.sizes.insert(stack.sizes.end(), old.sizes.begin() + first, old.sizes.end());
    stack.axes += old.axes.empty() ? "" : old.axes.substr(first);
  } else if (page_count > 1) {
    stack.sizes.push_back(page_count);
    stack.axes += 'Q';
  }
  if (stack.sizes != old.sizes) {
    object["shape"] = std::vector(stack.sizes.rbegin(), stack.sizes.rend());
    if (!old.axes.empty()) object["axes"] = std::string(stack.axes.rbegin(), stack.axes.rend());
  }
  object.erase("truncated");
  return object.dump(-1, ' ', true);
}

// OME writes XML, with an element Pixels for each image.

std::vector<xmlNode*> children_named(const xmlNode* parent, std::string_view name) {
  std::vector<xmlNode*> children = children_of(parent);
  std::erase_if(children, [&](const xmlNode* child) { return local_name_of(child) != name; });
  return children;
}

std::vector<xmlNode*> ome_pixels(const Xml& xml) {
  std::vector<xmlNode*> all;
  if (!xml || local_name_of(xml.root()) != "OME") return all;
  for (const xmlNode* image : children_named(xml.root(), "Image")) {
    if (xmlNode* pixels = child_of(image, "Pixels")) all.push_back(pixels);
  }
  return all;
}

int ome_count(const xmlNode* element, const std::string& name, int fallback) {
  return count_from(number_of(child_of(element, name)), fallback);
}

StackAxes ome_axes(const xmlNode* pixels) {
  StackAxes stack{text_of(child_of(pixels, "DimensionOrder"))};
  if (!stack.axes.starts_with("XY") || stack.axes.size() != 5) stack.axes = "XYCZT";
  for (const char axis : stack.axes) stack.sizes.push_back(ome_count(pixels, fmt::format("Size{}", axis), 1));
  return stack;
}

int ome_samples(const xmlNode* pixels) {
  return ome_count(child_of(pixels, "Channel"), "SamplesPerPixel", 1);
}

double ome_planes(const std::vector<xmlNode*>& images) {
  double planes = 0;
  for (const xmlNode* pixels : images)
    planes += ome_axes(pixels).product(2) / std::max(1, ome_samples(pixels));
  return planes;
}

/// OME may put any plane on any page.
void place_ome_planes(const xmlNode* pixels, const StackAxes& stack, std::vector<int>& pages) {
  for (const xmlNode* data : children_named(pixels, "TiffData")) {
    double plane = 0;
    for (std::size_t i = stack.first_of_pages(); i < stack.axes.size(); ++i)
      plane += ome_count(data, fmt::format("First{}", stack.axes[i]), 0) *
               stack.product(stack.first_of_pages(), i);
    const int page = ome_count(data, "IFD", -1);
    const int count = ome_count(data, "PlaneCount", 1);
    for (int i = 0; page >= 0 && page <= INT32_MAX - count && i < count && plane + i < pages.size(); ++i)
      pages[static_cast<std::size_t>(plane) + i] = page + i;
  }
}

/// For pages that are no longer the old planes: one channel, in depth or in time.
void lay_out_ome_planes(Xml& xml, xmlNode* pixels, const Shape& page, int page_count) {
  const StackAxes old = ome_axes(pixels);
  const bool keeps_both = 1.0 * old.size_of('Z') * old.size_of('T') == page_count;
  const int times = keeps_both ? old.size_of('T') : old.size_of('Z') == 1 ? page_count : 1;
  xml.set_attribute(pixels, "SizeC", std::to_string(page.channels));
  xml.set_attribute(pixels, "SizeT", std::to_string(times));
  xml.set_attribute(pixels, "SizeZ", std::to_string(page_count / times));
  const std::vector<xmlNode*> channels = children_named(pixels, "Channel");
  for (const char* name : {"Channel", "TiffData", "Plane"}) {
    for (xmlNode* child : children_named(pixels, name)) xml.remove(child);
  }
  xml.set_attribute(xml.add_element(pixels, "TiffData"), "PlaneCount", std::to_string(page_count));
  xmlNode* channel = xml.add_element(pixels, "Channel");
  // An only channel keeps its name, colour and wavelengths.
  for (const xmlNode* part : children_of(channels.size() == 1 ? channels.front() : nullptr)) {
    if (part->type == XML_ATTRIBUTE_NODE)
      xml.set_attribute(channel, std::string(local_name_of(part)).c_str(), text_of(part));
  }
  xml.set_attribute(channel, "ID", "Channel:0:0");
  xml.set_attribute(channel, "SamplesPerPixel", std::to_string(page.channels));
}

std::string ome_description(Xml& xml, const Shape& page, int page_count, bool is_signed) {
  const std::vector<xmlNode*> images = ome_pixels(xml);
  if (ome_planes(images) != page_count || ome_samples(images.front()) != page.channels) {
    for (std::size_t i = 1; i < images.size(); ++i) xml.remove(images[i]->parent);
    lay_out_ome_planes(xml, images.front(), page, page_count);
  }
  const std::string type = page.depth == Depth::f32 ? "float"
                                                    : fmt::format("{}int{}", is_signed ? "" : "u",
                                                                  page.depth == Depth::u8 ? 8 : 16);
  const std::string old_type = text_of(child_of(images.front(), "Type"));
  xml.set_attribute(images.front(), "SizeX", std::to_string(page.width));
  xml.set_attribute(images.front(), "SizeY", std::to_string(page.height));
  for (xmlNode* pixels : ome_pixels(xml)) {
    if (type != old_type) {
      xml.set_attribute(pixels, "Type", type);
      xml.remove(child_of(pixels, "SignificantBits"));
    }
    if (ome_samples(pixels) > 1) xml.set(child_of(pixels, "Interleaved"), "true");
    xml.set(child_of(pixels, "BigEndian"), "false");
    // These name the old file, in which readers would look for the pixels.
    for (const xmlNode* data : children_named(pixels, "TiffData")) xml.remove(child_of(data, "UUID"));
  }
  return xml.text();
}

void move_ome_pixels(Xml& xml, xmlNode* pixels, const Movement& movement, std::vector<std::string>& lost) {
  xml.set_attribute(pixels, "SizeX", std::to_string(movement.to.width));
  xml.set_attribute(pixels, "SizeY", std::to_string(movement.to.height));
  const std::array sizes{child_of(pixels, "PhysicalSizeX"), child_of(pixels, "PhysicalSizeY")};
  const double across = number_of(sizes[0]).value_or(number_of(sizes[1]).value_or(0));
  const double down = number_of(sizes[1]).value_or(across);
  const bool has_one_unit =
      text_of(child_of(pixels, "PhysicalSizeXUnit")) == text_of(child_of(pixels, "PhysicalSizeYUnit"));
  for (int axis = 0; axis < 2 && across > 0 && down > 0; ++axis) {
    if (movement.keeps_axes() || (movement.map && has_one_unit)) {
      xml.set(sizes.at(axis), 1 / movement.density({1 / across, 1 / down})[axis]);
    } else {
      xml.remove(sizes.at(axis));
      lost.emplace_back("the size of its pixels");
    }
  }
  for (const xmlNode* plane : children_named(pixels, "Plane")) {
    if (movement.keeps_frame()) break;
    if (child_of(plane, "PositionX") != nullptr) lost.emplace_back("its stage positions");
    for (const char* name : {"PositionX", "PositionXUnit", "PositionY", "PositionYUnit"})
      xml.remove(child_of(plane, name));
  }
}

}  // namespace

std::optional<PagedChannels> paged_channels(std::string_view description, int page_count) {
  const Xml xml(description.starts_with('<') ? description : "");
  const std::vector<xmlNode*> images = ome_pixels(xml);
  const ShapeJson object = tifffile_object(description);
  const StackAxes stack = !images.empty()    ? ome_axes(images.front())
                          : object.is_null() ? imagej_axes(imagej_lines(description))
                                             : tifffile_axes(object);
  if (stack.size_of('C') < 2) return std::nullopt;
  const std::size_t axis = stack.axes.find('C');
  const double planes = stack.product(stack.first_of_pages());
  if (axis < stack.first_of_pages() || planes < 1 || planes > page_count) return std::nullopt;
  std::vector<int> pages(static_cast<std::size_t>(planes));
  std::iota(pages.begin(), pages.end(), 0);
  if (!images.empty()) place_ome_planes(images.front(), stack, pages);
  if (std::ranges::max(pages) >= page_count) return std::nullopt;

  PagedChannels channels{std::vector<std::vector<int>>(stack.sizes[axis]), planes < page_count};
  const auto stride = static_cast<std::size_t>(stack.product(stack.first_of_pages(), axis));
  for (std::size_t plane = 0; plane < pages.size(); ++plane)
    channels.pages[plane / stride % channels.pages.size()].push_back(pages[plane]);
  return channels;
}

std::string description_for(std::string_view description, const Shape& page, int page_count, bool is_signed) {
  if (const ImagejLines lines = imagej_lines(description); !lines.empty())
    return imagej_axes(lines).product(0) == page_count ? std::string(description) : imagej_calibration(lines);
  if (const ShapeJson object = tifffile_object(description); !object.is_null())
    return tifffile_description(object, page, page_count);
  Xml xml(description.starts_with('<') ? description : "");
  return ome_pixels(xml).empty() ? std::string(description)
                                 : ome_description(xml, page, page_count, is_signed);
}

void keep_only_channel(std::string& description, int channel) {
  Xml xml(description.starts_with('<') ? description : "");
  const std::vector<xmlNode*> images = ome_pixels(xml);
  if (images.empty()) return;
  int number = 0;
  for (xmlNode* element : children_named(images.front(), "Channel")) {
    if (number++ != channel) xml.remove(element);
  }
  description = xml.text();
}

bool loses_channel_names(std::string_view description, int page_count) {
  const Xml xml(description.starts_with('<') ? description : "");
  const std::vector<xmlNode*> images = ome_pixels(xml);
  if (images.empty() || ome_planes(images) == page_count) return false;
  const std::vector<xmlNode*> channels = children_named(images.front(), "Channel");
  return channels.size() > 1 && std::ranges::any_of(channels, [](const xmlNode* channel) {
           return !text_of(child_of(channel, "Name")).empty();
         });
}

std::string imagej_calibration_in(std::string_view description) {
  return imagej_calibration(imagej_lines(description));
}

std::vector<std::string> move_description(std::string& description, const Movement& movement) {
  std::vector<std::string> lost;
  if (description.empty() || !tifffile_object(description).is_null()) return lost;
  if (!imagej_lines(description).empty()) {
    if (!move_imagej_origin(description, movement)) lost.emplace_back("ImageJ's origin");
    if (!movement.map && has_unit_of_length(description)) {
      ImagejLines lines = imagej_lines(description);
      std::erase_if(lines, [](const auto& line) { return line.first == "unit" || line.first == "yunit"; });
      description = imagej_text(lines);
    }
    return lost;
  }
  Xml xml(description);
  const std::vector<xmlNode*> images = ome_pixels(xml);
  const auto has_moved_so = [&](const xmlNode* pixels) {
    return cv::Size(ome_count(pixels, "SizeX", 0), ome_count(pixels, "SizeY", 0)) == movement.from;
  };
  if (images.empty() || !std::ranges::all_of(images, has_moved_so)) {
    description.clear();
    return {"its description of sizes and scale"};
  }
  for (xmlNode* pixels : images) move_ome_pixels(xml, pixels, movement, lost);
  for (xmlNode* node : xml.all()) {
    if (local_name_of(node) == "ROI") lost.emplace_back("its regions of interest");
    if (local_name_of(node) == "ROI" || local_name_of(node) == "ROIRef") xml.remove(node);
  }
  description = xml.text();
  return lost;
}

bool has_unit_of_length(std::string_view description) {
  return imagej_number(imagej_lines(description), "unit").has_value();
}

bool says_more_than_shape(std::string_view description) {
  if (const ImagejLines lines = imagej_lines(description); !lines.empty())
    return has_unit_of_length(description) || imagej_number(lines, "finterval");
  ShapeJson object = tifffile_object(description);
  if (object.is_null()) return !description.empty();
  object.erase("axes");
  return object.size() > 1;
}

}  // namespace cvocl
