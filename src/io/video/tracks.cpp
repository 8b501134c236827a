#include "io/video/tracks.hpp"

#include "io/video/codec_choice.hpp"
#include "io/video/track_kinds.hpp"
#include "io/video/versions.hpp"

namespace cvocl::video {
namespace {

bool is_lossless(AVCodecID id) {
  const AVCodecDescriptor* facts = avcodec_descriptor_get(id);
  return facts != nullptr && (facts->props & AV_CODEC_PROP_LOSSY) == 0;
}

const AVCodec* first_encoder_for(const AVOutputFormat& container, std::initializer_list<AVCodecID> choices) {
  for (const AVCodecID id : choices) {
    if (const AVCodec* codec = avcodec_find_encoder(id); codec != nullptr && holds(container, id))
      return codec;
  }
  return nullptr;
}

}  // namespace

std::unique_ptr<Track> add_track(const AVStream& from, AVFormatContext& output, const Mux& mux,
                                 LeadIn lead_in, Warnings& warnings) {
  const AVOutputFormat& container = *output.oformat;
  const std::string_view name = container.name;
  const AVMediaType type = from.codecpar->codec_type;
  const AVCodecID id = from.codecpar->codec_id;
  const char* kind = av_get_media_type_string(type);
  const std::string track =
      fmt::format("track {} ({}, {})", from.index, kind != nullptr ? kind : "unknown", avcodec_get_name(id));
  const bool sound = type == AVMEDIA_TYPE_AUDIO;
  const bool subtitle = type == AVMEDIA_TYPE_SUBTITLE;
  const bool cover = is_cover(from);
  // Broadcasts list tracks that they do not send, and no container takes one whose rate is unknown.
  if (sound && (from.codecpar->sample_rate <= 0 || speakers_of(*from.codecpar).count <= 0)) {
    warnings.push_back(track + " is left out, since it has no sound where the file begins");
    return nullptr;
  }
  // Matroska cannot hide the part of a packet that comes before the picture. FLAC needs none, and Opus says
  // itself how much to skip.
  const AVCodec* exact = name == "matroska" ? avcodec_find_encoder(AV_CODEC_ID_FLAC)
                         : name == "webm"   ? avcodec_find_encoder(AV_CODEC_ID_OPUS)
                                            : nullptr;
  // RTSP describes the sound beforehand, and a transport stream does so in each packet.
  const bool lacks_header = name == "rtsp" && id == AV_CODEC_ID_AAC && from.codecpar->extradata_size == 0;
  if (sound && holds(container, id) && !lacks_header) {
    if (lead_in != LeadIn::cut || exact == nullptr || bytes_per_moment(*from.codecpar) > 0 ||
        speakers_of(*from.codecpar).count > 8 || avcodec_find_decoder(id) == nullptr)
      return copied_sound(from, output, mux, lead_in, warnings);
    if (id != AV_CODEC_ID_FLAC) {
      warnings.push_back(
          fmt::format("{} is encoded anew as {}, to begin with the picture; .mp4 cuts sound as it is", track,
                      avcodec_get_name(exact->id)));
    }
    return converted_sound(from, *exact, output, mux, lead_in, warnings);
  }
  if ((subtitle && holds(container, id)) || (type == AVMEDIA_TYPE_ATTACHMENT && name == "matroska") ||
      (cover && name == "mp4")) {
    return copied_track(from, output, mux);
  }
  // It only tells a player where on the disc to seek.
  if (id == AV_CODEC_ID_DVD_NAV) return nullptr;
  // Y4M is asked for as pictures alone.
  if (!(sound || subtitle) || container.audio_codec == AV_CODEC_ID_NONE) {
    warnings.push_back(track + " is left out" +
                       (sound || subtitle ? ", since this format holds only pictures" : ""));
    return nullptr;
  }
  const AVCodecDescriptor* facts = avcodec_descriptor_get(id);
  const AVCodec* codec = nullptr;
  if (sound && name == "matroska" && (is_lossless(id) || lead_in == LeadIn::cut)) {
    codec = exact;
  } else if (sound) {
    codec = first_encoder_for(container, {AV_CODEC_ID_AAC, AV_CODEC_ID_OPUS, container.audio_codec});
  } else if (facts != nullptr && (facts->props & AV_CODEC_PROP_TEXT_SUB) != 0) {
    codec = first_encoder_for(container, {AV_CODEC_ID_MOV_TEXT, AV_CODEC_ID_SUBRIP, AV_CODEC_ID_WEBVTT});
  }
  if (codec == nullptr) {
    throw UsageError(
        fmt::format("{} cannot hold {} or a conversion of it; write .mkv", container.long_name, track));
  }
  warnings.push_back(fmt::format("{} is converted to {}, since {} cannot hold it", track,
                                 avcodec_get_name(codec->id), name));
  if (sound) return converted_sound(from, *codec, output, mux, lead_in, warnings);
  return converted_text(from, *codec, output, mux);
}

}  // namespace cvocl::video
