// HEIF, JPEG XL and JPEG 2000 are all lists of boxes: a size, a name, and data that may be further boxes.

#include <algorithm>
#include <cmath>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "io/still/metadata/containers.hpp"
#include "io/still/metadata/exif.hpp"
#include "io/still/metadata/photoshop.hpp"
#include "io/still/metadata/stated_colour.hpp"

namespace cvocl {
namespace {

using namespace std::string_view_literals;

constexpr auto kExifUuid = "JpgTiffExif->JP2"sv;
constexpr auto kXmpUuid = "\xBE\x7A\xCF\xCB\x97\xA9\x42\xE8\x9C\x71\x99\x94\x91\xE3\xAF\xAC"sv;
constexpr auto kIptcUuid = "\x33\xC7\xA4\xD2\xB8\x1D\x47\x23\xA0\xBA\xF1\xA3\xE0\x97\xAD\x38"sv;
constexpr auto kGeoUuid = "\xB1\x4B\xF8\xBD\x08\x3D\x4B\x43\xA5\xAE\x8C\xD7\xD5\xA6\xCE\x03"sv;

struct Box {
  std::string name;
  std::uint64_t start = 0;
  /// Past its size and name.
  std::uint64_t data = 0;
  std::uint64_t end = 0;
};

std::vector<Box> boxes_in(const FileBytes& file, std::uint64_t start, std::uint64_t end) {
  std::vector<Box> boxes;
  while (start + 8 <= end) {
    const std::string head = file.at(start, 16);
    const bool is_long = number_at(head, 0, 4) == 1;
    const std::uint64_t size = is_long ? number_at(head, 8, 8) : number_at(head, 0, 4);
    const Box box{std::string(bytes_at(head, 4, 4)), start, start + (is_long ? 16 : 8),
                  size == 0 ? end : start + std::min(size, end - start)};
    if (box.end < box.data) break;
    boxes.push_back(box);
    start = box.end;
  }
  return boxes;
}

std::string data_of_box(const FileBytes& file, const Box& box) {
  return file.at(box.data, box.end - box.data);
}

/// An empty one if there is none. `skipped` bytes precede the children.
Box child_box(const FileBytes& file, const Box& parent, std::string_view name, int skipped = 0) {
  const std::vector<Box> boxes = boxes_in(file, parent.data + skipped, parent.end);
  const auto found = std::ranges::find(boxes, name, &Box::name);
  return found != boxes.end() ? *found : Box();
}

std::string stored_box(std::string_view name, std::string_view data) {
  return number_bytes(8 + data.size(), 4).append(name).append(data);
}

/// The numbers, from 1, of the properties that `ipma` gives an item.
std::set<std::uint64_t> properties_of_item(std::string_view ipma, std::uint64_t item) {
  const int id_size = number_at(ipma, 0, 1) == 0 ? 2 : 4;
  const int index_size = number_at(ipma, 3, 1) % 2 == 0 ? 1 : 2;
  std::set<std::uint64_t> numbers;
  for (std::size_t at = 8; at < ipma.size();) {
    const bool is_wanted = number_at(ipma, at, id_size) == item;
    const std::uint64_t count = number_at(ipma, at + id_size, 1);
    at += id_size + 1;
    for (std::uint64_t i = 0; i < count; ++i, at += index_size) {
      if (is_wanted) numbers.insert(number_at(ipma, at, index_size) & (index_size == 1 ? 0x7F : 0x7FFF));
    }
  }
  return numbers;
}

void read_heif_properties(const FileBytes& file, const Box& meta, Descriptions& descriptions) {
  const Box properties = child_box(file, meta, "iprp", 4);
  const Box list = child_box(file, properties, "ipco");
  const std::set<std::uint64_t> of_main =
      properties_of_item(data_of_box(file, child_box(file, properties, "ipma")),
                         number_at(data_of_box(file, child_box(file, meta, "pitm", 4)), 4, 4));
  std::string codes;
  double content_peak = 0;
  double display_peak = 0;
  std::uint64_t number = 0;
  for (const Box& box : boxes_in(file, list.data, list.end)) {
    ++number;
    if (box.name == "clli") content_peak = static_cast<double>(number_at(data_of_box(file, box), 0, 2));
    if (box.name == "mdcv")
      display_peak = static_cast<double>(number_at(data_of_box(file, box), 16, 4)) / 1e4;
    const std::string data = box.name == "colr" || box.name == "auxC" ? data_of_box(file, box) : "";
    // A picture that is a grid may leave its colours to its tiles.
    if (data.starts_with("nclx") && (codes.empty() || of_main.contains(number))) codes = data;
    const std::string_view kind = before_zero(bytes_at(data, 4));
    if (box.name == "auxC" && !kind.ends_with(":alpha") && !kind.ends_with(":auxid:1"))
      descriptions.lose(kLostPictures);
  }
  if (codes.empty()) return;
  const StatedColour colour =
      StatedColour::coded(static_cast<int>(number_at(codes, 4, 2)), static_cast<int>(number_at(codes, 6, 2)));
  descriptions.signal = colour.signal;
  if (const double peak = content_peak > 0 ? content_peak : display_peak; peak > 0)
    descriptions.signal.peak_light = peak;
  if (!descriptions.profile) colour.describe(descriptions);
}

void read_uuid_box(std::string_view data, Descriptions& descriptions) {
  const std::string_view content = bytes_at(data, 16);
  if (data.starts_with(kExifUuid)) {
    descriptions.exif = bare_exif(content);
  } else if (data.starts_with(kXmpUuid)) {
    descriptions.xmp = content;
  } else if (data.starts_with(kIptcUuid)) {
    descriptions.photoshop = content;
  } else if (data.starts_with(kGeoUuid)) {
    descriptions.lose("its georeferencing (GeoJP2) is left out", MetadataGroups::gps);
  } else {
    descriptions.lose("the private data in its UUID boxes is left out");
  }
}

/// Past the method, which is 1 for a numbered colour space, and two bytes more.
void read_jp2_profile(const FileBytes& file, const Box& header, Descriptions& descriptions) {
  const std::string data = data_of_box(file, child_box(file, header, "colr"));
  if (!descriptions.profile && data.size() > 3 && (data[0] == 2 || data[0] == 3))
    descriptions.profile = std::make_shared<const std::string>(data.substr(3));
}

/// Down and then across: two ratios, and two powers of ten.
void read_jp2_resolution(const FileBytes& file, const Box& header, Descriptions& descriptions) {
  const Box both = child_box(file, header, "res ");
  for (const Box& box : boxes_in(file, both.data, both.end)) {
    const std::string data = data_of_box(file, box);
    const auto per_metre = [&](int axis) {
      return static_cast<double>(number_at(data, 4 * axis, 2)) /
             static_cast<double>(number_at(data, 4 * axis + 2, 2)) *
             std::pow(10, static_cast<std::int8_t>(number_at(data, 8 + axis, 1)));
    };
    if (!descriptions.resolution) descriptions.resolution = Resolution::per_metre(per_metre(1), per_metre(0));
  }
}

}  // namespace

void read_boxes(const FileBytes& file, Descriptions& descriptions) {
  for (const Box& box : boxes_in(file, 0, file.size)) {
    const auto data = [&] { return data_of_box(file, box); };
    if (box.name == "meta") read_heif_properties(file, box, descriptions);
    if (box.name == "jp2h") read_jp2_profile(file, box, descriptions);
    if (box.name == "jp2h") read_jp2_resolution(file, box, descriptions);
    if (box.name == "uuid") read_uuid_box(data(), descriptions);
    if (box.name == "Exif") descriptions.exif = bare_exif(data());
    if (box.name == "xml ") descriptions.xmp = data();
    if (box.name == "jumb") descriptions.lose(kLostCredentials);
    if (box.name == "mpvd") descriptions.lose(kLostTrailer);
    if (box.name == "asoc")
      descriptions.lose("its labelled XML, such as GMLJP2's georeferencing, is left out");
    if (box.name == "brob")
      descriptions.lose("its compressed EXIF or XMP data is left out", MetadataGroups::exif);
    if (box.name == "jhgm") descriptions.lose(kLostPictures);
    for (std::uint64_t at = box.data; box.name == "ftyp" && at < std::min(box.end, box.data + 256); at += 4) {
      if (file.at(at, 4) == "tmap") descriptions.lose(kLostPictures);
    }
  }
}

void add_jxl_boxes(std::string& file, const Descriptions& descriptions, cv::Size size) {
  const std::string exif = exif_for(descriptions, size, true).bytes();
  std::string boxes = (exif.empty() ? "" : stored_box("Exif", number_bytes(0, 4) + exif)) +
                      (descriptions.xmp.empty() ? "" : stored_box("xml ", descriptions.xmp));
  if (file.starts_with("\xFF\x0A")) {
    if (boxes.empty()) return;
    file = stored_box("JXL ", "\r\n\x87\n") + stored_box("ftyp", "jxl \0\0\0\0jxl "sv) +
           stored_box("jxlc", file);
  }
  std::string whole;
  for (const Box& box : boxes_in(FileBytes::of(file), 0, file.size())) {
    // From 8.16 on, libvips makes up EXIF data of its own, and compresses it.
    if (box.name == "brob" || box.name == "Exif") continue;
    if (box.name == "jxlc" || box.name == "jxlp") whole += std::exchange(boxes, "");
    whole.append(file, box.start, box.end - box.start);
  }
  file = std::move(whole);
}

void add_jp2_boxes(std::string& file, const Descriptions& descriptions, cv::Size size) {
  std::string boxes;
  const auto add = [&](std::string_view uuid, const std::string& data) {
    if (!data.empty()) boxes += stored_box("uuid", std::string(uuid) + data);
  };
  add(kExifUuid, exif_for(descriptions, size, true).bytes());
  add(kXmpUuid, descriptions.xmp);
  for (const Resource& resource : resources_in(descriptions.photoshop)) {
    if (resource.id == Resource::iptc) add(kIptcUuid, resource.data);
  }
  file.insert(child_box(FileBytes::of(file), {.end = file.size()}, "jp2c").start, boxes);
}

}  // namespace cvocl
