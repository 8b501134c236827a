#include "io/still_format.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "core/error.hpp"
#include "core/suggest.hpp"

namespace cvocl {
namespace {

const StillFormat* lookup(std::string_view extension) {
  for (const StillFormat& format : still_formats()) {
    if (std::ranges::count(format.extensions, extension) > 0) return &format;
  }
  return nullptr;
}

}  // namespace

const std::vector<StillFormat>& still_formats() {
  using enum Depth;
  using enum StillFormat::Alpha;
  using enum StillFormat::Pages;
  // clang-format off
  static const std::vector<StillFormat> kFormats{
      // name      extensions                      saver                depth alpha    pages      ICC    EXIF   gray
      {"JPEG",      {"jpg", "jpeg", "jpe", "jfif"}, nullptr,             u8,  none,      one,       true,  true,  true, 65500},
      {"PNG",       {"png"},                        "pngsave_buffer",    u16, full,      one,       true,  true,  true},
      {"TIFF",      {"tif", "tiff"},                nullptr,             i32, full,      document,  true,  true,  true},
      {"WebP",      {"webp"},                       "webpsave_buffer",   u8,  full,      animation, true,  true,  false, 16383},
      {"GIF",       {"gif"},                        "gifsave_buffer",    u8,  on_or_off, animation, false, false, false, 65535},
      {"HEIC",      {"heic", "heif", "hif"},        "heifsave_buffer",   u16, full,      document,  true,  true,  false, 16384},
      {"AVIF",      {"avif"},                       "heifsave_buffer",   u16, full,      document,  true,  true,  false, 16384},
      {"JPEG XL",   {"jxl"},                        "jxlsave_buffer",    u16, full,      one,       true,  true,  true},
      {"JPEG 2000", {"jp2"},                        "jp2ksave_buffer",   u16, full,      one,       false, true,  true},
      {"BMP",       {"bmp"},                        "magicksave_buffer", u8,  full,      one,       false, false, false},
      {"PPM",       {"ppm"},                        nullptr,             u16, none,      one,       false, false, false},
      {"PGM",       {"pgm"},                        nullptr,             u16, none,      one,       false, false, true},
      {"PBM",       {"pbm"},                        nullptr,             u8,  none,      one,       false, false, true},
      {"PNM",       {"pnm"},                        nullptr,             u16, none,      one,       false, false, true},
      {"NumPy",     {"npy"},                        nullptr,             i32, full,      document,  false, false, true},
  };
  // clang-format on
  return kFormats;
}

const StillFormat& find_format(std::string_view extension) {
  const std::string wanted = plain_extension(extension);
  if (const StillFormat* format = lookup(wanted)) return *format;
  std::vector<std::string> choices;
  for (const StillFormat& format : still_formats()) choices.emplace_back(format.extensions.front());
  throw UsageError(fmt::format("cannot write \"{}\" images; the formats are {}{}", wanted,
                               fmt::join(choices, ", "), did_you_mean(wanted, choices)));
}

const StillFormat* format_of_path(const std::string& path) {
  return lookup(extension_of(path));
}

const StillFormat* substitute_format(const std::string& path) {
  static const std::map<std::string, std::string_view> kSubstitutes{
      {"exr", "tif"}, {"hdr", "tif"}, {"pfm", "tif"}, {"j2k", "jp2"}, {"pam", "png"}, {"pcx", "png"}};
  const auto found = kSubstitutes.find(extension_of(path));
  return found == kSubstitutes.end() ? nullptr : lookup(found->second);
}

}  // namespace cvocl
