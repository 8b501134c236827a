#include "io/still/tiff_tags.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "io/still/label_files.hpp"
#include "io/still/libtiff.hpp"
#include "io/still/metadata/containers.hpp"
#include "io/still/metadata/exif.hpp"
#include "io/still/metadata/geotiff.hpp"
#include "io/still/metadata/photoshop.hpp"
#include "io/still/stack_description.hpp"

namespace cvocl {
namespace {

/// libtiff's idea of the tag, which it is told if it has none.
const TIFFField* field_for(TIFF* tiff, const Tag& tag) {
  if (const TIFFField* known = TIFFFindField(tiff, tag.id, TIFF_ANY)) return known;
  static std::string name = "Tag";
  const TIFFFieldInfo info{
      tag.id, TIFF_VARIABLE2, TIFF_VARIABLE2, static_cast<TIFFDataType>(tag.type), FIELD_CUSTOM, 1,
      1,      name.data()};
  TIFFMergeFieldInfo(tiff, &info, 1);
  return TIFFFindField(tiff, tag.id, TIFF_ANY);
}

/// TIFFSetField takes a count and an array, an array alone, or one number, as the field says.
template <class Number>
void set_numbers(TIFF* tiff, const TIFFField* field, std::vector<Number> numbers) {
  const std::uint32_t id = TIFFFieldTag(field);
  if (TIFFFieldPassCount(field) != 0) {
    const std::size_t most = TIFFFieldWriteCount(field) == TIFF_VARIABLE2 ? UINT32_MAX : UINT16_MAX;
    TIFFSetField(tiff, id, static_cast<std::uint32_t>(std::min(numbers.size(), most)), numbers.data());
    return;
  }
  numbers.resize(std::max(1, TIFFFieldWriteCount(field)));
  TIFFFieldWriteCount(field) == 1 ? TIFFSetField(tiff, id, numbers.front())
                                  : TIFFSetField(tiff, id, numbers.data());
}

template <class Number>
std::vector<Number> converted_numbers(const Tag& tag) {
  std::vector<Number> numbers;
  for (const double number : tag.numbers()) {
    numbers.push_back(std::is_floating_point_v<Number> ? static_cast<Number>(number)
                                                       : static_cast<Number>(std::llround(number)));
  }
  return numbers;
}

void set_tag(TIFF* tiff, const Tag& tag) {
  const TIFFField* field = tag.bytes.empty() ? nullptr : field_for(tiff, tag);
  if (field == nullptr) return;
  const TIFFDataType type = TIFFFieldDataType(field);
  const int size = number_size_of(field);
  if (type == TIFF_ASCII && TIFFFieldPassCount(field) == 0) {
    TIFFSetField(tiff, tag.id, tag.bytes.c_str());
  } else if (type == TIFF_ASCII || (size == 1 && Tag::size_of(tag.type) == 1)) {
    set_numbers(tiff, field, std::vector<std::uint8_t>(tag.bytes.begin(), tag.bytes.end()));
  } else if (type == TIFF_RATIONAL || type == TIFF_SRATIONAL || type == TIFF_FLOAT || type == TIFF_DOUBLE) {
    size == 8 ? set_numbers(tiff, field, converted_numbers<double>(tag))
              : set_numbers(tiff, field, converted_numbers<float>(tag));
  } else if (size == 1) {
    set_numbers(tiff, field, converted_numbers<std::uint8_t>(tag));
  } else if (size == 2) {
    set_numbers(tiff, field, converted_numbers<std::uint16_t>(tag));
  } else if (size == 4) {
    set_numbers(tiff, field, converted_numbers<std::uint32_t>(tag));
  }
}

std::string bytes_in_order(const Tag& tag, ByteOrder order) {
  std::string bytes = tag.bytes;
  const int size = tag.type == Tag::ratio || tag.type == Tag::signed_ratio ? 4 : Tag::size_of(tag.type);
  for (std::size_t at = 0; order != tag.order && size > 1 && at + size <= bytes.size(); at += size)
    std::reverse(&bytes[at], &bytes[at] + size);
  return bytes;
}

/// Appends it to the file, since libtiff would round its ratios. Returns where it starts, or 0 for no tags.
std::uint64_t write_inner_directory(TIFF* tiff, std::vector<Tag> tags, OutputFile& file) {
  if (tags.empty()) return 0;
  std::ranges::sort(tags, {}, &Tag::id);
  const ByteOrder order = TIFFIsBigEndian(tiff) != 0 ? ByteOrder::big : ByteOrder::little;
  const int word = is_big_tiff(tiff) ? 8 : 4;
  const std::uint64_t end = TIFFGetSeekProc(tiff)(TIFFClientdata(tiff), 0, SEEK_END);
  // The longer values come first, each at an even place.
  std::string values(end % 2, '\0');
  std::string entries = number_bytes(tags.size(), word == 8 ? 8 : 2, order);
  for (const Tag& tag : tags) {
    std::string value = bytes_in_order(tag, order);
    entries += number_bytes(tag.id, 2, order) + number_bytes(tag.type, 2, order) +
               number_bytes(value.size() / std::max(1, Tag::size_of(tag.type)), word, order);
    if (std::ssize(value) > word) {
      entries += number_bytes(end + values.size(), word, order);
      values.append(value).append(value.size() % 2, '\0');
    } else {
      entries.append(value).append(word - value.size(), '\0');
    }
  }
  std::string all = values + entries + number_bytes(0, word);
  errno = 0;
  if (TIFFGetWriteProc(tiff)(TIFFClientdata(tiff), all.data(), std::ssize(all)) != std::ssize(all))
    file.fail(errno != 0 ? errno : EIO);
  return end + values.size();
}

void set_exif_tags(TIFF* tiff, const FittedPage& page, const EncoderTask& task) {
  const Exif exif = exif_for(page.metadata->descriptions, page.shape.size());
  const std::uint64_t camera = write_inner_directory(tiff, exif.tags(EXIF_IFD_EXIF), task.file);
  const std::uint64_t place = write_inner_directory(tiff, exif.tags(EXIF_IFD_GPS), task.file);
  if (camera != 0) TIFFSetField(tiff, TIFFTAG_EXIFIFD, camera);
  if (place != 0) TIFFSetField(tiff, TIFFTAG_GPSIFD, place);
  for (const Tag& tag : exif.tags(EXIF_IFD_0)) {
    if (is_shared_by_tiff_and_exif(tag.id)) set_tag(tiff, tag);
  }
}

std::string stack_of(const FittedPage& page) {
  using enum StoredSamples::Type;
  // Labels need their mark even when stripped.
  if (page.shape.depth == Depth::i32) return labels_description_for(page.metadata->descriptions.stack);
  return description_for(page.metadata->descriptions.stack, page.shape, page.page_count,
                         page.samples.type == i8 || page.samples.type == i16);
}

}  // namespace

void set_level_tags(TIFF* tiff, const FittedPage& page, int shrink) {
  const Descriptions& descriptions = page.metadata->descriptions;
  const Resolution resolution = descriptions.resolution.value_or(Resolution());
  TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, static_cast<int>(resolution.unit));
  TIFFSetField(tiff, TIFFTAG_XRESOLUTION, resolution.x / shrink);
  TIFFSetField(tiff, TIFFTAG_YRESOLUTION, resolution.y / shrink);
  TIFFSetField(tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
  if (page.shape.depth == Depth::i32) TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, kLabelsDescription);
  if (descriptions.profile) set_tag(tiff, {TIFFTAG_ICCPROFILE, Tag::opaque, *descriptions.profile});
}

void set_descriptive_tags(TIFF* tiff, const FittedPage& page, int number, const EncoderTask& task) {
  if (number == 0) set_exif_tags(tiff, page, task);
  set_level_tags(tiff, page, 1);
  if (number > 0) return;
  const Descriptions& descriptions = page.metadata->descriptions;
  const std::string stack = stack_of(page);
  set_tag(tiff, {TIFFTAG_IMAGEDESCRIPTION, Tag::text, stack});
  set_tag(tiff, {TIFFTAG_XMLPACKET, Tag::u8, descriptions.xmp});
  std::vector<Resource> others;
  for (const Resource& resource : resources_in(descriptions.photoshop)) {
    resource.id == Resource::iptc ? set_tag(tiff, {TIFFTAG_RICHTIFFIPTC, Tag::opaque, resource.data})
                                  : others.push_back(resource);
  }
  set_tag(tiff, {TIFFTAG_PHOTOSHOP, Tag::u8, block_of(others)});
  for (const Tag& tag : descriptions.tiff_tags) {
    if (!is_imagej_extra(tag) || stack == descriptions.stack) set_tag(tiff, tag);
  }
}

bool correct_descriptive_tags(TIFF* tiff, const FittedPage& page) {
  const char* written = "";
  TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &written);
  const std::string stack = stack_of(page);
  if (stack.empty() || stack == written) return false;
  for (const Tag& tag : page.metadata->descriptions.tiff_tags) {
    if (is_imagej_extra(tag)) TIFFUnsetField(tiff, tag.id);
  }
  return TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, stack.c_str()) == 1;
}

}  // namespace cvocl
