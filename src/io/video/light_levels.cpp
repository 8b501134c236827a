#include "io/video/light_levels.hpp"

#include <cmath>
#include <cstring>

#include "io/video/versions.hpp"

namespace cvocl::video {
namespace {

template <class Levels>
std::optional<Levels> levels_in(const AVFrameSideData* own, std::span<const uint8_t> stored) {
  if (own != nullptr) stored = std::span(own->data, own->size);
  if (stored.size() < sizeof(Levels)) return std::nullopt;
  Levels levels{};
  std::memcpy(&levels, stored.data(), sizeof levels);
  return levels;
}

template <class Levels>
void store_levels(AVStream& stream, AVPacketSideDataType type, const std::optional<Levels>& levels) {
  if (levels) set_side_data(stream, type, {reinterpret_cast<const uint8_t*>(&*levels), sizeof(Levels)});
}

}  // namespace

LightLevels LightLevels::of(const AVFrame& frame, const AVStream& stream) {
  return {levels_in<AVMasteringDisplayMetadata>(
              av_frame_get_side_data(&frame, AV_FRAME_DATA_MASTERING_DISPLAY_METADATA),
              side_data_of(stream, AV_PKT_DATA_MASTERING_DISPLAY_METADATA)),
          levels_in<AVContentLightMetadata>(av_frame_get_side_data(&frame, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL),
                                            side_data_of(stream, AV_PKT_DATA_CONTENT_LIGHT_LEVEL))};
}

std::optional<double> LightLevels::peak() const {
  // Both are 0 where they are unknown.
  if (content && content->MaxCLL > 0) return content->MaxCLL;
  if (display && display->has_luminance != 0 && display->max_luminance.num > 0)
    return av_q2d(display->max_luminance);
  return std::nullopt;
}

void LightLevels::store_in(AVStream& stream) const {
  store_levels(stream, AV_PKT_DATA_MASTERING_DISPLAY_METADATA, display);
  store_levels(stream, AV_PKT_DATA_CONTENT_LIGHT_LEVEL, content);
}

std::string LightLevels::as_settings(std::string_view display_key, std::string_view content_key) const {
  std::string text;
  if (display && display->has_primaries != 0 && display->has_luminance != 0 &&
      av_cmp_q(display->max_luminance, display->min_luminance) > 0) {
    const auto pair = [](AVRational first, AVRational second, int steps) {
      return fmt::format("({},{})", std::lround(av_q2d(first) * steps), std::lround(av_q2d(second) * steps));
    };
    const auto point = [&](const AVRational* xy) { return pair(xy[0], xy[1], 50000); };
    const auto& rgb = display->display_primaries;
    text =
        fmt::format(":{}=G{}B{}R{}WP{}L{}", display_key, point(rgb[1]), point(rgb[2]), point(rgb[0]),
                    point(display->white_point), pair(display->max_luminance, display->min_luminance, 10000));
  }
  if (content) text += fmt::format(":{}={},{}", content_key, content->MaxCLL, content->MaxFALL);
  return text;
}

}  // namespace cvocl::video
