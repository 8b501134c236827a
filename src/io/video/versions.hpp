#pragma once

// What the versions of FFmpeg, from 4.4 on, do in different ways.

extern "C" {
#include <libavutil/channel_layout.h>
}

#include <algorithm>
#include <bit>
#include <new>
#include <span>
#include <vector>

#include "core/signal.hpp"
#include "io/video/libav.hpp"

namespace cvocl::video {

using SideDataSize = decltype(AVPacketSideData::size);
using InputFormatPointer = decltype(av_find_input_format(""));

#if LIBAVFORMAT_VERSION_MAJOR >= 59
inline AVRational time_base_of(const AVPacket& packet) {
  return packet.time_base;
}
inline void set_time_base(AVPacket& packet, AVRational time_base) {
  packet.time_base = time_base;
}
/// Null if it has none.
inline const AVIndexEntry* last_index_entry(AVStream& stream) {
  return avformat_index_get_entry(&stream, avformat_index_get_entries_count(&stream) - 1);
}
#else
// A packet has no time base yet. Its place in the file is copied with it, and is not needed once it is
// demuxed.
inline AVRational time_base_of(const AVPacket& packet) {
  return std::bit_cast<AVRational>(packet.pos);
}
inline void set_time_base(AVPacket& packet, AVRational time_base) {
  packet.pos = std::bit_cast<std::int64_t>(time_base);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  // Matroska would prefer this second length of a subtitle to one that is cut.
  packet.convergence_duration = 0;
#pragma GCC diagnostic pop
}
inline const AVIndexEntry* last_index_entry(AVStream& stream) {
  return stream.nb_index_entries > 0 ? &stream.index_entries[stream.nb_index_entries - 1] : nullptr;
}
#endif

/// 7.1 takes no packet of AAC from RTP for a key frame, so that a copy of its recording would drop them all.
inline void mark_sound_from_rtp(AVPacket& packet, const AVCodecParameters& track) {
  if (track.codec_id == AV_CODEC_ID_AAC) packet.flags |= AV_PKT_FLAG_KEY;
}

/// In the stream's time base. 0 if unknown.
inline std::int64_t length_of(const AVFrame& picture) {
#if LIBAVUTIL_VERSION_MAJOR < 58
  return picture.pkt_duration;
#else
  return picture.duration;
#endif
}

inline FieldOrder field_order_of(const AVFrame& picture) {
#ifdef AV_FRAME_FLAG_INTERLACED
  const bool interlaced = (picture.flags & AV_FRAME_FLAG_INTERLACED) != 0;
  const bool top_first = (picture.flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0;
#else
  const bool interlaced = picture.interlaced_frame != 0;
  const bool top_first = picture.top_field_first != 0;
#endif
  return !interlaced ? FieldOrder::progressive : top_first ? FieldOrder::top_first : FieldOrder::bottom_first;
}

/// For a new frame, which is progressive.
inline void mark_interlaced(AVFrame& picture, bool top_first) {
#ifdef AV_FRAME_FLAG_INTERLACED
  picture.flags |= AV_FRAME_FLAG_INTERLACED | (top_first ? AV_FRAME_FLAG_TOP_FIELD_FIRST : 0);
#else
  picture.interlaced_frame = 1;
  picture.top_field_first = top_first ? 1 : 0;
#endif
}

/// Empty if the stream has none of that type.
inline std::span<const uint8_t> side_data_of(const AVStream& stream, AVPacketSideDataType type) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
  const AVPacketSideData* data =
      av_packet_side_data_get(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data, type);
  return data != nullptr ? std::span<const uint8_t>(data->data, data->size) : std::span<const uint8_t>();
#else
  SideDataSize size = 0;
  const uint8_t* bytes = av_stream_get_side_data(&stream, type, &size);
  return {bytes, static_cast<std::size_t>(size)};
#endif
}

/// Replaces any of that type, unless `bytes` is empty.
inline void set_side_data(AVStream& stream, AVPacketSideDataType type, std::span<const uint8_t> bytes) {
  if (bytes.empty()) return;
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
  const AVPacketSideData* data = av_packet_side_data_new(
      &stream.codecpar->coded_side_data, &stream.codecpar->nb_coded_side_data, type, bytes.size(), 0);
  uint8_t* room = data != nullptr ? data->data : nullptr;
#else
  uint8_t* room = av_stream_new_side_data(&stream, type, bytes.size());
#endif
  if (room == nullptr) throw std::bad_alloc();
  std::ranges::copy(bytes, room);
}

/// The channels of a sound.
struct Speakers {
  int count = 0;
  /// Of AV_CH_ bits. 0 if they have no names, or none that it can tell.
  std::uint64_t mask = 0;
};

// A `sound` is a frame, a codec or a codec's parameters. With no mask, set_speakers takes the usual ones.
#if LIBAVUTIL_VERSION_INT >= AV_VERSION_INT(57, 28, 100)
Speakers speakers_of(const auto& sound) {
  const AVChannelLayout& layout = sound.ch_layout;
  return {layout.nb_channels, layout.order == AV_CHANNEL_ORDER_NATIVE ? layout.u.mask : 0};
}
inline bool has_unnamed_speakers(const AVFrame& sound) {
  return sound.ch_layout.order == AV_CHANNEL_ORDER_UNSPEC;
}
void set_speakers(auto& sound, Speakers speakers) {
  if (av_channel_layout_from_mask(&sound.ch_layout, speakers.mask) < 0)
    av_channel_layout_default(&sound.ch_layout, speakers.count);
}
#else
Speakers speakers_of(const auto& sound) {
  return {sound.channels, sound.channel_layout};
}
inline bool has_unnamed_speakers(const AVFrame& sound) {
  return sound.channel_layout == 0;
}
void set_speakers(auto& sound, Speakers speakers) {
  sound.channels = speakers.count;
  sound.channel_layout = speakers.mask != 0 ? speakers.mask : av_get_default_channel_layout(speakers.count);
}
#endif

/// What an encoder takes. An empty list sets no limit.
struct Offers {
  std::vector<AVPixelFormat> pixel_formats;
  std::vector<AVSampleFormat> sample_formats;
  std::vector<int> sample_rates;
};

inline Offers offers_of(const AVCodec& codec) {
  const auto until = []<class Item>(Item end, const void* list) {
    std::vector<Item> items;
    for (const auto* item = static_cast<const Item*>(list); item != nullptr && *item != end; ++item)
      items.push_back(*item);
    return items;
  };
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(61, 13, 100)
  const auto list_of = [&](AVCodecConfig config) {
    const void* list = nullptr;
    avcodec_get_supported_config(nullptr, &codec, config, 0, &list, nullptr);
    return list;
  };
  return {until(AV_PIX_FMT_NONE, list_of(AV_CODEC_CONFIG_PIX_FORMAT)),
          until(AV_SAMPLE_FMT_NONE, list_of(AV_CODEC_CONFIG_SAMPLE_FORMAT)),
          until(0, list_of(AV_CODEC_CONFIG_SAMPLE_RATE))};
#else
  return {until(AV_PIX_FMT_NONE, codec.pix_fmts), until(AV_SAMPLE_FMT_NONE, codec.sample_fmts),
          until(0, codec.supported_samplerates)};
#endif
}

}  // namespace cvocl::video
