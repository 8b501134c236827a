#include "io/encode_settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/suggest.hpp"
#include "io/video_format.hpp"

namespace cvocl {
namespace {

Param on_or_off(std::string name, std::string help) {
  return Param::choice(std::move(name), {"true", "false"}, std::move(help)).or_absent();
}

Param effort_from(int least, int most, int usual) {
  return Param::integer("effort", least, most, "More takes longer, for a smaller or better file")
      .by_default(std::to_string(usual));
}

std::vector<EncodeKey> make_encode_keys() {
  const auto subsampling = [](std::vector<std::string> choices) {
    return Param::choice("subsampling", std::move(choices), "Of chroma; 420, and 444 from --quality 95")
        .or_absent();
  };
  const Param lossless = on_or_off("lossless", "As --quality 100");
  return {
      {"JPEG", on_or_off("progressive", "Shows coarsely while it loads, and is a little smaller")},
      {"JPEG", on_or_off("optimize", "Huffman tables made for the picture: a little smaller")},
      {"JPEG", subsampling({"420", "422", "444"})},
      {"PNG", Param::integer("level", 0, 9, "Of Deflate; 1 for photographs and 6 for graphics").or_absent()},
      {"PNG", on_or_off("palette", "At most 256 colours, dithered")},
      {"TIFF", Param::choice("compression", {"none", "deflate", "lzw", "zstd", "packbits", "jpeg", "g4"},
                             "jpeg follows --quality; g4 is black and white")
                   .by_default("deflate")},
      {"TIFF", Param::integer("level", 1, 9, "Of deflate and zstd").by_default("6")},
      {"TIFF",
       Param::integer("tile", 16, 8192, "Tiles of this side, a multiple of 16; alone, 256").or_absent()},
      {"TIFF", on_or_off("pyramid", "Tiles, and each half size down to one tile")},
      {"TIFF", on_or_off("bigtiff", "64-bit offsets, even for less than 4 GB")},
      {"WebP", effort_from(0, 6, 4)},
      {"WebP", lossless},
      {"GIF", effort_from(1, 10, 7)},
      {"HEIC", lossless},
      {"HEIC", subsampling({"420", "444"})},
      {"AVIF", effort_from(0, 9, 4)},
      {"AVIF", lossless},
      {"AVIF", subsampling({"420", "444"})},
      {"JPEG XL", effort_from(3, 9, 7)},
      {"JPEG XL", lossless},
      {kVideoFormat,
       Param::integer("crf", 0, 63, "Constant quality, where less is better; up to 51 for h264 and hevc")
           .or_absent()},
      {kVideoFormat,
       Param::choice("preset", {kVideoPresets.begin(), kVideoPresets.end()}, "Slower makes a smaller file")
           .or_absent()},
      {kVideoFormat,
       Param::integer("bitrate", 1000, 2'000'000'000, "Mean bits a second, such as 800k or 4M").or_absent()},
      {kVideoFormat, lossless},
  };
}

[[noreturn]] void refuse_setting(std::string_view reason) {
  throw UsageError(fmt::format("--encode: {}", reason));
}

/// Of one format, or with none of all.
std::vector<std::string> key_names(std::string_view format = {}) {
  std::vector<std::string> names;
  for (const EncodeKey& key : encode_keys()) {
    if ((format.empty() || key.format == format) && std::ranges::count(names, key.param.name) == 0)
      names.push_back(key.param.name);
  }
  return names;
}

/// Empty if the key takes the value.
std::string objection_to(const EncodeKey& key, const std::string& value) {
  if (value.empty())
    return key.is_switch() ? ""
                           : fmt::format("{0} needs a value: {0}={1}", key.param.name, key.param.range());
  try {
    key.param.check(value);
  } catch (const UsageError& error) {
    return fmt::format("for {}, {}", key.format, error.what());
  }
  return "";
}

/// In the spelling that the table checks.
std::string plain_setting(const std::string& key, std::string value) {
  if (key == "tile" && value.empty()) return "256";
  if (key != "bitrate" || value.empty()) return value;
  const char unit = lower_case(value).back();
  const std::optional<double> number = parse_number(value.substr(0, value.size() - 1));
  if (!number || (unit != 'k' && unit != 'm')) return value;
  return fmt::format("{:.0f}", *number * (unit == 'k' ? 1e3 : 1e6));
}

void refuse_keys_at_odds(std::string_view format, const EncodeSettings& settings) {
  if (number_setting(settings, "tile").value_or(0) % 16 != 0)
    refuse_setting(fmt::format("tile={} is no multiple of 16, as TIFF needs", setting_of(settings, "tile")));
  const int rates = static_cast<int>(settings.count("crf") + settings.count("bitrate")) +
                    (is_switched_on(settings, "lossless") ? 1 : 0);
  if (format == kVideoFormat && rates > 1) refuse_setting("give a video one of crf, bitrate and lossless");
}

}  // namespace

const std::vector<EncodeKey>& encode_keys() {
  static const std::vector<EncodeKey> kKeys = make_encode_keys();
  return kKeys;
}

std::string_view encode_format_of_container(std::string_view extension) {
  if (plain_extension(extension) == "y4m") return "Y4M";
  if (extension == "v4l2") return "a camera";
  return is_video_extension(extension) ? kVideoFormat : "a video as GIF";
}

EncodeSettings parse_encode_settings(const std::string& text) {
  // Subsampling is commonly written with colons of its own.
  std::string plain = text;
  for (const char* ratio : {"=4:2:0", "=4:2:2", "=4:4:4"}) {
    if (const std::size_t at = plain.find(ratio); at != std::string::npos)
      plain.erase(at + 4, 1).erase(at + 2, 1);
  }
  EncodeSettings settings;
  for (std::size_t start = 0; start < plain.size();) {
    const std::string item = plain.substr(start, plain.find(':', start) - start);
    start += item.size() + 1;
    const std::string name = item.substr(0, item.find('='));
    const std::string value = plain_setting(name, item.substr(std::min(name.size() + 1, item.size())));
    std::vector<std::string> objections;
    for (const EncodeKey& key : encode_keys()) {
      if (key.param.name == name) objections.push_back(objection_to(key, value));
    }
    if (item.find(',') != std::string::npos) refuse_setting("settings are separated by colons, not commas");
    if (objections.empty()) {
      refuse_setting(fmt::format("no format has a setting \"{}\"; there are {}{}", name,
                                 fmt::join(key_names(), ", "), did_you_mean(name, key_names())));
    }
    if (std::ranges::count(objections, "") == 0) refuse_setting(objections.front());
    settings[name] = value;
  }
  return settings;
}

EncodeSettings settings_for(std::string_view format, const EncodeSettings& settings) {
  EncodeSettings own;
  if (settings.empty()) return own;
  for (const EncodeKey& key : encode_keys()) {
    const auto found = settings.find(key.param.name);
    if (key.format != format || found == settings.end()) continue;
    if (const std::string objection = objection_to(key, found->second); !objection.empty())
      refuse_setting(objection);
    own.insert(*found);
  }
  const std::string_view compression = setting_of(own, "compression", "deflate");
  if (compression != "deflate" && compression != "zstd") own.erase("level");
  refuse_keys_at_odds(format, own);
  return own;
}

void require_takers(const EncodeSettings& settings, const std::set<std::string_view>& formats) {
  EncodeSettings left = settings;
  std::vector<std::string> offers;
  for (const std::string_view format : formats) {
    for (const auto& [name, value] : settings_for(format, settings)) left.erase(name);
    const std::vector<std::string> names = key_names(format);
    offers.push_back(names.empty() ? fmt::format("{} has no settings", format)
                                   : fmt::format("{} takes {}", format, fmt::join(names, ", ")));
  }
  if (left.empty()) return;
  const std::string& name = left.begin()->first;
  if (name == "level" && formats.contains("TIFF"))
    refuse_setting("a TIFF has a level only with compression=deflate or zstd");
  if (offers.empty()) offers.emplace_back("the job writes no image or video");
  refuse_setting(fmt::format("no output takes {}; {}", name, fmt::join(offers, "; ")));
}

std::optional<int> number_setting(const EncodeSettings& settings, std::string_view key) {
  const std::optional<double> number = parse_number(setting_of(settings, key));
  return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

std::string_view subsampling_of(const WriteOptions& options) {
  return setting_of(options.encode, "subsampling", options.quality < kFullChromaQuality ? "420" : "444");
}

bool is_usual_jpeg(const WriteOptions& options) {
  return !is_switched_on(options.encode, "progressive") && !is_switched_on(options.encode, "optimize") &&
         subsampling_of(options) == subsampling_of({.quality = options.quality});
}

}  // namespace cvocl
