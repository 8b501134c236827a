extern "C" {
#include <libavutil/audio_fifo.h>
#include <libswresample/swresample.h>
}

#include "io/video/speakers.hpp"
#include "io/video/track_kinds.hpp"

namespace cvocl::video {
namespace {

class ConvertedTrack : public Track {
 protected:
  ConvertedTrack(const AVStream& from, const AVCodec& codec, AVFormatContext& output, Mux mux)
      : action_(fmt::format("cannot convert track {} to {}", from.index, codec.name)),
        decoder_(open_decoder(from, 1, action_)),
        encoder_(avcodec_alloc_context3(&codec)),
        stream_(add_stream_like(from, output)),
        mux_(std::move(mux)) {
    if ((output.oformat->flags & AVFMT_GLOBALHEADER) != 0) encoder_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  }

  void open() {
    check<UsageError>(avcodec_open2(encoder_.get(), nullptr, nullptr), action_);
    check(avcodec_parameters_from_context(stream_.codecpar, encoder_.get()), action_);
    stream_.time_base = encoder_->time_base;
  }

  std::string action_;
  Codec decoder_;
  Codec encoder_;
  AVStream& stream_;
  Mux mux_;
};

class ConvertedSound final : public ConvertedTrack {
 public:
  ConvertedSound(const AVStream& from, const AVCodec& codec, AVFormatContext& output, const Mux& mux,
                 LeadIn lead_in, Warnings& warnings)
      : ConvertedTrack(from, codec, output, mux),
        resampler_(swr_alloc()),
        starts_at_zero_(lead_in != LeadIn::kept) {
    AVCodecContext& to = *encoder_;
    const Speakers given = speakers_of(*from.codecpar);
    set_speakers(to, speakers_for(codec, given));
    const int channels = speakers_of(to).count;
    if (channels != given.count) {
      warnings.push_back(
          fmt::format("{} has no place for just the {} channels of track {}, so they are {} {}",
                      avcodec_get_name(codec.id), given.count, from.index,
                      channels > given.count ? "among silent ones in" : "mixed into", channels));
    }
    // Opus takes more than eight only as a bare list, and by default FFmpeg shuffles five or seven.
    if (channels > 8 || channels == 5 || channels == 7)
      av_opt_set_int(&to, "mapping_family", channels > 8 ? 255 : 1, AV_OPT_SEARCH_CHILDREN);
    const Offers offers = offers_of(codec);
    to.sample_fmt = offers.sample_formats.at(0);
    if (codec.id == AV_CODEC_ID_FLAC &&
        std::max(from.codecpar->bits_per_raw_sample, av_get_bits_per_sample(from.codecpar->codec_id)) > 16) {
      to.sample_fmt = AV_SAMPLE_FMT_S32;
      to.bits_per_raw_sample = 24;
    }
    to.sample_rate = decoder_->sample_rate;
    if (!offers.sample_rates.empty() && std::ranges::count(offers.sample_rates, to.sample_rate) == 0)
      to.sample_rate = 48000;
    to.bit_rate = 96'000LL * channels;
    to.time_base = {1, to.sample_rate};
    open();
    waiting_ = {av_audio_fifo_alloc(to.sample_fmt, channels, 1), av_audio_fifo_free};
  }

  void write(AVPacket& packet) override { decode(&packet); }

  void flush() override {
    decode(nullptr);
    if (swr_is_initialized(resampler_.get()) != 0) resample(nullptr);
    encode_waiting(1);
    encode(nullptr);
  }

 private:
  [[nodiscard]] Picture new_block() const {
    Picture block(av_frame_alloc());
    block->format = encoder_->sample_fmt;
    block->sample_rate = encoder_->sample_rate;
    set_speakers(*block, speakers_of(*encoder_));
    return block;
  }

  [[nodiscard]] int block_size() const { return encoder_->frame_size > 0 ? encoder_->frame_size : 1024; }

  /// A packet that does not decode leaves a gap, and the sound after it keeps its time.
  void decode(const AVPacket* packet) {
    avcodec_send_packet(decoder_.get(), packet);
    for (Picture block(av_frame_alloc()); avcodec_receive_frame(decoder_.get(), block.get()) >= 0;) {
      if (block->pts != AV_NOPTS_VALUE) {
        const std::int64_t stated = av_rescale_q(block->pts, decoder_->pkt_timebase, encoder_->time_base) -
                                    av_audio_fifo_size(waiting_.get());
        if (!next_ || stated - *next_ > encoder_->sample_rate / 20) next_ = stated;
      }
      if (has_unnamed_speakers(*block)) {
        // Channels without names stay in their order.
        const Speakers own = speakers_of(*block);
        set_speakers(*block, own.count == speakers_of(*encoder_).count ? speakers_of(*encoder_) : own);
      }
      resample(block.get());
      encode_waiting(block_size());
    }
  }

  void resample(const AVFrame* block) {
    const Picture converted = new_block();
    if (swr_convert_frame(resampler_.get(), converted.get(), block) < 0) {
      // The source's rate or channels have changed.
      swr_close(resampler_.get());
      check(swr_convert_frame(resampler_.get(), converted.get(), block), action_);
    }
    av_audio_fifo_write(waiting_.get(), reinterpret_cast<void**>(converted->extended_data),
                        converted->nb_samples);
  }

  /// How many of the samples that wait come before the end.
  [[nodiscard]] int usable() const {
    const double left = std::round(end * encoder_->sample_rate) - double(next_.value_or(0));
    return static_cast<int>(std::clamp<double>(left, 0, av_audio_fifo_size(waiting_.get())));
  }

  void encode_waiting(int least) {
    if (starts_at_zero_ && next_.value_or(0) < 0) {
      const auto early =
          static_cast<int>(std::min<std::int64_t>(-*next_, av_audio_fifo_size(waiting_.get())));
      av_audio_fifo_drain(waiting_.get(), early);
      *next_ += early;
    }
    while (usable() >= least) {
      const Picture block = new_block();
      block->nb_samples = std::min(block_size(), usable());
      check(av_frame_get_buffer(block.get(), 0), action_);
      av_audio_fifo_read(waiting_.get(), reinterpret_cast<void**>(block->extended_data), block->nb_samples);
      block->pts = next_.value_or(0);
      next_ = block->pts + block->nb_samples;
      encode(block.get());
    }
  }

  void encode(const AVFrame* block) {
    check(avcodec_send_frame(encoder_.get(), block), action_);
    for (Packet packet(av_packet_alloc()); avcodec_receive_packet(encoder_.get(), packet.get()) >= 0;) {
      mux_(*packet, stream_, encoder_->time_base);
    }
  }

  Owned<SwrContext, swr_free> resampler_;
  bool starts_at_zero_;
  std::shared_ptr<AVAudioFifo> waiting_;
  std::optional<std::int64_t> next_;
};

class ConvertedText final : public ConvertedTrack {
 public:
  ConvertedText(const AVStream& from, const AVCodec& codec, AVFormatContext& output, const Mux& mux)
      : ConvertedTrack(from, codec, output, mux) {
    encoder_->time_base = {1, 1000};
    encoder_->subtitle_header_size = decoder_->subtitle_header_size;
    encoder_->subtitle_header = static_cast<uint8_t*>(av_mallocz(decoder_->subtitle_header_size + 1));
    std::copy_n(decoder_->subtitle_header, decoder_->subtitle_header_size, encoder_->subtitle_header);
    open();
  }

  void write(AVPacket& packet) override {
    AVSubtitle text{};
    const std::unique_ptr<AVSubtitle, decltype(&avsubtitle_free)> owner(&text, avsubtitle_free);
    int decoded = 0;
    check(avcodec_decode_subtitle2(decoder_.get(), &text, &decoded, &packet), action_);
    // MP4 fills the time between lines with empty ones.
    if (decoded == 0 || text.num_rects == 0 ||
        packet.size <= 2 * (decoder_->codec_id == AV_CODEC_ID_MOV_TEXT))
      return;
    const Packet converted(av_packet_alloc());
    check(av_new_packet(converted.get(), 4096 + 8 * packet.size), action_);
    av_shrink_packet(
        converted.get(),
        check(avcodec_encode_subtitle(encoder_.get(), converted->data, converted->size, &text), action_));
    converted->pts = converted->dts = packet.pts;
    converted->duration = packet.duration;
    mux_(*converted, stream_, decoder_->pkt_timebase);
  }
};

}  // namespace

std::unique_ptr<Track> converted_sound(const AVStream& from, const AVCodec& codec, AVFormatContext& output,
                                       const Mux& mux, LeadIn lead_in, Warnings& warnings) {
  return std::make_unique<ConvertedSound>(from, codec, output, mux, lead_in, warnings);
}

std::unique_ptr<Track> converted_text(const AVStream& from, const AVCodec& codec, AVFormatContext& output,
                                      const Mux& mux) {
  return std::make_unique<ConvertedText>(from, codec, output, mux);
}

}  // namespace cvocl::video
