#include "io/video/codec_choice.hpp"

namespace cvocl::video {
namespace {

const AVCodec* encoder_named(const std::string& name) {
  if (const AVCodec* codec = avcodec_find_encoder_by_name(name.c_str())) return codec;
  // The default AV1 encoder is too slow to use.
  if (const AVCodec* codec = name == "av1" ? avcodec_find_encoder_by_name("libsvtav1") : nullptr)
    return codec;
  const AVCodecDescriptor* kind = avcodec_descriptor_get_by_name(name == "h265" ? "hevc" : name.c_str());
  return kind != nullptr ? avcodec_find_encoder(kind->id) : nullptr;
}

}  // namespace

bool holds(const AVOutputFormat& container, AVCodecID codec) {
  const std::string_view name = container.name;
  // These have no table to ask.
  if (name == "mpegts") {
    return is_any(
        codec, {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_AAC, AV_CODEC_ID_AC3,
                AV_CODEC_ID_EAC3, AV_CODEC_ID_MP2, AV_CODEC_ID_MP3, AV_CODEC_ID_DTS, AV_CODEC_ID_OPUS,
                AV_CODEC_ID_DVB_SUBTITLE, AV_CODEC_ID_DVB_TELETEXT});
  }
  if (name == "rtsp") {
    return is_any(codec,
                  {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC, AV_CODEC_ID_VP8, AV_CODEC_ID_VP9, AV_CODEC_ID_AAC,
                   AV_CODEC_ID_OPUS, AV_CODEC_ID_MP3, AV_CODEC_ID_PCM_ALAW, AV_CODEC_ID_PCM_MULAW});
  }
  if ((name == "mpeg" || name == "vob") &&
      is_any(codec, {AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_AC3, AV_CODEC_ID_MP3, AV_CODEC_ID_DTS,
                     AV_CODEC_ID_DVD_SUBTITLE}))
    return true;
  if (name == "ogg" && is_any(codec, {AV_CODEC_ID_OPUS, AV_CODEC_ID_FLAC, AV_CODEC_ID_VP8})) return true;
  // And these are missing from theirs, or are in it and refused later.
  if (codec == AV_CODEC_ID_MOV_TEXT) return is_any<std::string_view>(name, {"mp4", "mov", "ipod", "3gp"});
  if (name == "mov" && is_any(codec, {AV_CODEC_ID_OPUS, AV_CODEC_ID_FLAC, AV_CODEC_ID_VORBIS})) return false;
  // Newer muxers take it, and few players do.
  if (name == "mp4" && std::string_view(avcodec_get_name(codec)).starts_with("pcm_")) return false;
  return avformat_query_codec(&container, codec, FF_COMPLIANCE_NORMAL) > 0;
}

const AVCodec& choose_codec(const VideoWriteRequest& request, const AVOutputFormat& container,
                            const Reader* source) {
  if (!request.codec.empty()) {
    const AVCodec* codec = encoder_named(request.codec);
    if (codec == nullptr || codec->type != AVMEDIA_TYPE_VIDEO) {
      throw UsageError(fmt::format(
          "--codec {} is no video encoder here; try h264, hevc, vp9, av1, prores or ffv1", request.codec));
    }
    if (holds(container, codec->id)) return *codec;
    throw UsageError(fmt::format("a .{} file cannot hold {}; write .mkv, or leave out --codec",
                                 request.format, request.codec));
  }
  const AVCodec* codec = nullptr;
  const auto consider = [&](const char* name) {
    const AVCodec* other = avcodec_find_encoder_by_name(name);
    if (codec == nullptr && other != nullptr && holds(container, other->id)) codec = other;
  };
  if (request.quality == 100 && std::string_view(container.name) != "mov") consider("ffv1");
  if (request.quality == 100 && request.picture.depth != Depth::u8 && !request.unchanged) consider("libx265");
  // MPEG-1 has no fields, and few shapes of pixel.
  if (container.video_codec == AV_CODEC_ID_MPEG1VIDEO && source != nullptr &&
      (source->facts().field_order != FieldOrder::progressive ||
       (source->pixel_aspect().num > 0 && av_q2d(source->pixel_aspect()) != 1)))
    consider("mpeg2video");
  // Windows Media players expect their own.
  if (std::string_view(container.name) != "asf") consider("libx264");
  if (codec == nullptr) codec = avcodec_find_encoder(container.video_codec);
  if (codec != nullptr) return *codec;
  throw UsageError(
      fmt::format("this FFmpeg cannot encode .{} files; give --codec, or write .mkv", request.format));
}

}  // namespace cvocl::video
