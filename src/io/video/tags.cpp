#include "io/video/tags.hpp"

extern "C" {
#include <libavutil/timecode.h>
}

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "core/text.hpp"
#include "core/words.hpp"

namespace cvocl::video {
namespace {

std::vector<const AVDictionaryEntry*> entries_in(const AVDictionary* tags) {
  std::vector<const AVDictionaryEntry*> entries;
  for (const AVDictionaryEntry* entry = nullptr;
       (entry = av_dict_get(tags, "", entry, AV_DICT_IGNORE_SUFFIX)) != nullptr;)
    entries.push_back(entry);
  return entries;
}

/// In lower case, and without a language such as "-eng".
std::string plain_key(const AVDictionaryEntry& entry) {
  std::string key = lower_case(entry.key);
  if (key.size() > 4 && key[key.size() - 4] == '-') key.resize(key.size() - 4);
  return key;
}

bool tells_of_encoding(std::string_view key) {
  return key.starts_with("_statistics") || key.starts_with("number_of_") ||
         is_one_of(
             key, {"major_brand", "minor_version", "compatible_brands", "encoder", "software", "handler_name",
                   "vendor_id", "bps", "duration", "rotate", "variant_bitrate", "alpha_mode", "stereo_mode"});
}

MetadataGroups::Group group_of_tag(std::string_view key) {
  // As in com.apple.quicktime.location.ISO6709.
  const std::string_view word = key.substr(key.rfind('.') + 1);
  if (key.find("location") != std::string_view::npos || word.starts_with("gps") ||
      word.ends_with("latitude") || word.ends_with("longitude") || word.ends_with("altitude"))
    return MetadataGroups::gps;
  if (word == "copyright") return MetadataGroups::copyright;
  if (word == "xmp") return MetadataGroups::xmp;
  const bool is_cameras =
      is_one_of(word, {"creation_time", "creationdate", "date", "make", "manufacturer", "model"});
  return is_cameras ? MetadataGroups::exif : MetadataGroups::other;
}

bool is_quicktime(const AVFormatContext& output) {
  return is_one_of(output.oformat->name, {"mp4", "mov"});
}

bool has_place_for(std::string_view container, std::string_view key) {
  if (is_one_of(container, {"matroska", "webm", "nut", "asf", "flv", "ogv", "ogg"})) return true;
  const bool is_common =
      is_one_of(key, {"title", "artist", "album", "comment", "copyright", "date", "genre"});
  if (container == "avi") return is_common || is_one_of(key, {"language", "track", "timecode"});
  if (container == "mpegts") return is_one_of(key, {"title", "service_name", "service_provider"});
  if (container != "mp4" && container != "mov") return false;
  return is_common || is_one_of(key, {"creation_time", "location", "timecode"}) ||
         (container == "mov"
              ? is_one_of(key, {"make", "model", "keywords"})
              : is_one_of(key, {"description", "synopsis", "composer", "album_artist", "show", "track"}));
}

std::vector<std::string> keys_without_place(const AVFormatContext& output) {
  std::vector<std::string> keys;
  for (const AVDictionaryEntry* entry : entries_in(output.metadata)) {
    if (!has_place_for(output.oformat->name, plain_key(*entry))) add_warnings(keys, {plain_key(*entry)});
  }
  return keys;
}

}  // namespace

void copy_tags(const AVDictionary* from, AVDictionary*& to, MetadataGroups kept) {
  for (const AVDictionaryEntry* entry : entries_in(from)) {
    const std::string key = plain_key(*entry);
    const MetadataGroups::Group group = group_of_tag(key);
    // A track needs its language, and an attachment its name and type. XMP may name the place.
    const bool stays = is_one_of(key, {"language", "filename", "mimetype"}) ||
                       (kept.has(group) && (group != MetadataGroups::xmp || kept.has(MetadataGroups::gps)));
    if (stays && !tells_of_encoding(key)) av_dict_set(&to, entry->key, entry->value, 0);
  }
}

void copy_chapters(const AVFormatContext& from, AVFormatContext& to, double zero, double length) {
  to.chapters = static_cast<AVChapter**>(av_calloc(from.nb_chapters, sizeof(void*)));
  for (const AVChapter* chapter : std::span(from.chapters, from.nb_chapters)) {
    const std::int64_t first = ticks_in(zero, chapter->time_base);
    const std::int64_t start = std::max<std::int64_t>(chapter->start - first, 0);
    const std::int64_t last = length == kNever ? INT64_MAX : ticks_in(length, chapter->time_base);
    if ((chapter->start < first && chapter->end <= first) || start >= last) continue;
    auto* copy = static_cast<AVChapter*>(av_memdup(chapter, sizeof *chapter));
    copy->start = start;
    copy->end = std::clamp(chapter->end - first, start, last);
    copy->metadata = nullptr;
    av_dict_copy(&copy->metadata, chapter->metadata, 0);
    to.chapters[to.nb_chapters++] = copy;
  }
}

void advance_timecode(AVDictionary*& tags, double seconds, AVRational rate) {
  const AVDictionaryEntry* entry = av_dict_get(tags, "timecode", nullptr, 0);
  AVTimecode code{};
  if (entry == nullptr || seconds <= 0 ||
      av_timecode_init_from_string(&code, rate, entry->value, nullptr) < 0)
    return;
  std::array<char, AV_TIMECODE_STR_SIZE> text{};
  av_timecode_make_string(&code, text.data(), static_cast<int>(std::lround(seconds * av_q2d(rate))));
  av_dict_set(&tags, "timecode", text.data(), 0);
}

bool needs_named_tags(const AVFormatContext& output) {
  // FFmpeg then writes no cover.
  const bool has_cover = std::ranges::any_of(
      std::span(output.streams, output.nb_streams),
      [](const AVStream* stream) { return (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0; });
  return is_quicktime(output) && !has_cover && !keys_without_place(output).empty();
}

Warnings lost_tags(const AVFormatContext& output) {
  Warnings warnings;
  const std::string_view name = output.oformat->name;
  if (const std::vector<std::string> keys = keys_without_place(output);
      !keys.empty() && !needs_named_tags(output))
    warnings.push_back(fmt::format("{} is written without the input's tags {}; .mkv holds them", name,
                                   fmt::join(keys, ", ")));
  if (output.nb_chapters > 0 && !is_quicktime(output) && !is_one_of(name, {"matroska", "webm", "nut", "asf"}))
    warnings.push_back(
        fmt::format("{} is written without the input's chapters; .mkv and .mp4 hold them", name));
  return warnings;
}

std::vector<VideoFacts::Part> parts_of(const AVFormatContext& input, const AVStream& video) {
  std::vector<VideoFacts::Part> parts;
  for (const AVStream* stream : std::span(input.streams, input.nb_streams)) {
    const AVMediaType type = stream->codecpar->codec_type;
    if (type == AVMEDIA_TYPE_AUDIO) parts.push_back({"sound", MetadataGroups::audio});
    if (type == AVMEDIA_TYPE_SUBTITLE) parts.push_back({"subtitles", MetadataGroups::other});
    if (type == AVMEDIA_TYPE_VIDEO && stream != &video)
      parts.push_back({"further pictures", MetadataGroups::other});
  }
  if (input.nb_chapters > 0) parts.push_back({"chapters", MetadataGroups::other});
  for (const AVDictionaryEntry* entry : entries_in(input.metadata)) {
    if (!tells_of_encoding(plain_key(*entry))) parts.push_back({"tags", group_of_tag(plain_key(*entry))});
  }
  return parts;
}

}  // namespace cvocl::video
