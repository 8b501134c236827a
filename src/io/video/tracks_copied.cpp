extern "C" {
#include <libavutil/intreadwrite.h>
}

#include "io/video/track_kinds.hpp"
#include "io/video/versions.hpp"

namespace cvocl::video {
namespace {

/// Those with an edit list, which hides what comes before the time 0.
bool hides_lead_in(const AVOutputFormat& container) {
  const std::string_view name = container.name;
  return name == "mp4" || name == "mov" || name == "ipod" || name == "3gp";
}

class CopiedTrack : public Track {
 public:
  CopiedTrack(const AVStream& from, AVFormatContext& output, Mux mux)
      : time_base_(from.time_base), stream_(add_stream_like(from, output)), mux_(std::move(mux)) {
    check(avcodec_parameters_copy(stream_.codecpar, from.codecpar), "cannot copy a track");
    stream_.codecpar->codec_tag = 0;
  }

  void write(AVPacket& packet) override { mux_(packet, stream_, time_base_); }

 private:
  AVRational time_base_;
  AVStream& stream_;
  Mux mux_;
};

class CopiedSound final : public CopiedTrack {
 public:
  CopiedSound(const AVStream& from, AVFormatContext& output, const Mux& mux, LeadIn lead_in,
              Warnings& warnings)
      : CopiedTrack(from, output, mux),
        rate_(from.codecpar->sample_rate),
        step_(bytes_per_moment(*from.codecpar)),
        starts_at_zero_(lead_in != LeadIn::kept && (step_ > 0 || !hides_lead_in(*output.oformat))),
        has_one_header_(from.codecpar->codec_id == AV_CODEC_ID_AAC &&
                        (output.oformat->flags & AVFMT_GLOBALHEADER) != 0),
        warnings_(warnings) {}

  void write(AVPacket& packet) override {
    const double start = start_of(packet).value_or(0);
    const double length = step_ > 0 ? double(packet.size) / step_ / rate_ : seconds_of(packet);
    const auto early = static_cast<int>(starts_at_zero_ ? std::lround(std::max(0.0, -start) * rate_) : 0);
    const auto late = static_cast<int>(std::lround(std::max(0.0, start + length - end) * rate_));
    if (late > 0) packet.duration = std::max<std::int64_t>(1, ticks_in(end - start, time_base_of(packet)));
    if (step_ > 0 && early + late > 0) {
      if (std::int64_t{early + late} * step_ >= packet.size) return;
      packet.data += early * step_;
      packet.size -= (early + late) * step_;
      packet.duration = ticks_in(double(packet.size) / step_ / rate_, time_base_of(packet));
      if (early > 0) packet.pts = packet.dts = 0;
    } else if (early > 0) {
      return;
    } else if (late > 0 && av_packet_get_side_data(&packet, AV_PKT_DATA_SKIP_SAMPLES, nullptr) == nullptr) {
      // Matroska stores what to skip, where MP4 goes by the duration.
      if (uint8_t* skip = av_packet_new_side_data(&packet, AV_PKT_DATA_SKIP_SAMPLES, 10))
        AV_WL32(skip + 4, late);
    }
    if (has_one_header_) watch_header(packet);
    CopiedTrack::write(packet);
  }

 private:
  /// A transport stream's AAC states its profile, rate and channels in each packet.
  void watch_header(const AVPacket& packet) {
    if (packet.size < 7 || (AV_RB16(packet.data) & 0xFFF6) != 0xFFF0) return;
    const int stated = AV_RB16(packet.data + 2) & 0xFDC0;
    if (!first_header_) first_header_ = stated;
    if (stated == first_header_) return;
    add_warnings(warnings_, {"its sound changes in rate or channels, and plays wrongly from there in this "
                             "container; .ts and .webm take that"});
  }

  int rate_;
  int step_;
  bool starts_at_zero_;
  bool has_one_header_;
  std::optional<int> first_header_;
  Warnings& warnings_;
};

}  // namespace

AVStream& add_stream_like(const AVStream& from, AVFormatContext& output) {
  AVStream& stream = *avformat_new_stream(&output, nullptr);
  stream.time_base = from.time_base;
  stream.disposition = from.disposition;
  return stream;
}

int bytes_per_moment(const AVCodecParameters& sound) {
  if (!std::string_view(avcodec_get_name(sound.codec_id)).starts_with("pcm_") ||
      std::string_view(avcodec_get_name(sound.codec_id)).ends_with("planar"))
    return 0;
  return av_get_exact_bits_per_sample(sound.codec_id) / 8 * speakers_of(sound).count;
}

std::unique_ptr<Track> copied_track(const AVStream& from, AVFormatContext& output, const Mux& mux) {
  return std::make_unique<CopiedTrack>(from, output, mux);
}

std::unique_ptr<Track> copied_sound(const AVStream& from, AVFormatContext& output, const Mux& mux,
                                    LeadIn lead_in, Warnings& warnings) {
  return std::make_unique<CopiedSound>(from, output, mux, lead_in, warnings);
}

}  // namespace cvocl::video
