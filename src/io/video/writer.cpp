#include "io/video/writer.hpp"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <span>
#include <utility>

#include "io/video/pixels.hpp"
#include "io/video/tags.hpp"
#include "io/video/versions.hpp"

namespace cvocl::video {
namespace {

constexpr int kAlignment = 64;

std::shared_ptr<AVFormatContext> new_output(const std::string& extension, bool is_url) {
  // By name these would be bare streams, or unknown.
  const char* name = extension == "m4v"    ? "mp4"
                     : extension == "mts"  ? "mpegts"
                     : extension == "rtsp" ? "rtsp"
                     : extension == "vob"  ? "vob"
                                           : nullptr;
  auto* container = name != nullptr ? av_guess_format(name, nullptr, nullptr)
                                    : av_guess_format(nullptr, ("video." + extension).c_str(), nullptr);
  if (container == nullptr || container->video_codec == AV_CODEC_ID_NONE ||
      ((container->flags & AVFMT_NOFILE) != 0 && !is_url)) {
    throw UsageError(
        fmt::format("\"{}\" is no video format; use mp4, mkv, mov, webm, avi or y4m", extension));
  }
  AVFormatContext* context = nullptr;
  check(avformat_alloc_output_context2(&context, container, nullptr, nullptr), "cannot start a video");
  return {context, avformat_free_context};
}

}  // namespace

Writer::Writer(const VideoWriteRequest& request, Reader* source)
    : source_(source),
      output_(new_output(request.format, request.url != nullptr)),
      encoder_(open_encoder(request, *output_->oformat, source, warnings_)),
      time_base_(source != nullptr ? source->time_base() : encoder_.context->time_base) {
  if (source == nullptr) {
    add_video_stream(request);
  } else {
    const AVFormatContext& input = source->demuxer().context();
    const Mux to_muxer = [this](auto&&... arguments) { mux(arguments...); };
    const LeadIn lead_in = source->seconds_skipped() > 0 ? LeadIn::cut
                           : source->zero()              ? LeadIn::dropped
                                                         : LeadIn::kept;
    for (const AVStream* stream : std::span(input.streams, input.nb_streams)) {
      // MP4 stores its chapters so, and the muxer writes them anew.
      if (stream->codecpar->codec_id == AV_CODEC_ID_BIN_DATA && input.nb_chapters > 0) continue;
      if (stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO && !request.kept.has(MetadataGroups::audio))
        continue;
      if (stream == &source->demuxer().video()) {
        add_video_stream(request);
      } else if (request.has_gaps) {
        add_warnings(warnings_,
                     {"keep closes the gaps between the frames, so sound and subtitles are left out"});
      } else if (request.url != nullptr && stream->codecpar->codec_type == AVMEDIA_TYPE_SUBTITLE) {
        add_warnings(warnings_, {"subtitles are left out of a stream"});
      } else if (auto track = add_track(*stream, *output_, to_muxer, lead_in, warnings_)) {
        tracks_[stream->index] = std::move(track);
        copy_tags(stream->metadata, output_->streams[output_->nb_streams - 1]->metadata, request.kept);
      }
    }
    if (!request.has_gaps) taker_ = source->tracks().add_taker();
    copy_tags(input.metadata, output_->metadata, request.kept);
    for (AVDictionary** tags : {&output_->metadata, &video_->metadata})
      advance_timecode(*tags, source->seconds_skipped(), source->demuxer().video().avg_frame_rate);
    if (taker_ && request.kept.has(MetadataGroups::other))
      copy_chapters(input, *output_, source->zero().value_or(0), source->planned_end());
    add_warnings(warnings_, lost_tags(*output_));
    if (!source->zero() && input.iformat != nullptr && (input.iformat->flags & AVFMT_TS_DISCONT) != 0 &&
        input.start_time != AV_NOPTS_VALUE)
      origin_ = input.start_time;
  }
  destination_ = std::make_unique<Destination>(request);
  add_warnings(warnings_, destination_->warnings());
  write_header();
}

void Writer::add_video_stream(const VideoWriteRequest& request) {
  const AVCodecContext& codec = *encoder_.context;
  video_ = avformat_new_stream(output_.get(), nullptr);
  check(avcodec_parameters_from_context(video_->codecpar, &codec), "cannot start a video");
  video_->time_base = codec.time_base;
  video_->avg_frame_rate = codec.framerate;
  video_->sample_aspect_ratio = codec.sample_aspect_ratio;
  // Apple's players take HEVC only under this tag.
  const std::string_view container = output_->oformat->name;
  if (codec.codec_id == AV_CODEC_ID_HEVC && (container == "mp4" || container == "mov")) {
    video_->codecpar->codec_tag = MKTAG('h', 'v', 'c', '1');
  }
  if (source_ == nullptr) return;
  const AVStream& from = source_->demuxer().video();
  video_->disposition = from.disposition;
  copy_tags(from.metadata, video_->metadata, request.kept);
  for (const auto type : {AV_PKT_DATA_SPHERICAL, AV_PKT_DATA_STEREO3D}) {
    if (request.keeps_frame) {
      set_side_data(*video_, type, side_data_of(from, type));
    } else if (!side_data_of(from, type).empty()) {
      add_warnings(warnings_, {"its mark as a 360-degree or 3D video cannot follow this change of geometry, "
                               "and will be missing"});
    }
  }
  if (request.is_bt709) return;
  set_side_data(*video_, AV_PKT_DATA_ICC_PROFILE, side_data_of(from, AV_PKT_DATA_ICC_PROFILE));
  source_->light_levels().store_in(*video_);
}

void Writer::write_header() {
  // Y4M of more than 8 bits and FLAC in MP4 count as experiments.
  output_->strict_std_compliance = FF_COMPLIANCE_EXPERIMENTAL;
  // Matroska would move the picture to make up for the sound's lead-in. WebM still does, for browsers.
  if (std::string_view(output_->oformat->name) == "matroska") output_->avoid_negative_ts = 0;
  destination_->start(*output_);
}

Picture Writer::new_picture() {
  const AVCodecContext& codec = *encoder_.context;
  if (!pictures_) {
    const int bytes = av_image_get_buffer_size(codec.pix_fmt, codec.width, codec.height, kAlignment);
    pictures_.reset(av_buffer_pool_init(check(bytes, destination_->action()) + kAlignment, nullptr));
  }
  Picture picture(av_frame_alloc());
  picture->buf[0] = av_buffer_pool_get(pictures_.get());
  if (picture->buf[0] == nullptr) throw std::bad_alloc();
  av_image_fill_arrays(picture->data, picture->linesize, picture->buf[0]->data, codec.pix_fmt, codec.width,
                       codec.height, kAlignment);
  picture->format = codec.pix_fmt;
  picture->colorspace = codec.colorspace;
  picture->color_range = codec.color_range;
  picture->color_primaries = codec.color_primaries;
  picture->color_trc = codec.color_trc;
  picture->sample_aspect_ratio = codec.sample_aspect_ratio;
  picture->quality = codec.global_quality;
  if (codec.field_order == AV_FIELD_TT || codec.field_order == AV_FIELD_BB)
    mark_interlaced(*picture, codec.field_order == AV_FIELD_TT);
  return picture;
}

void Writer::write(const Stamp& stamp, const cv::Mat& pixels) {
  const AVCodecContext& codec = *encoder_.context;
  const Picture picture = new_picture();
  const cv::Size size = layout().picture.size();
  picture->width = size.width;
  picture->height = size.height;
  convert(*view_of(pixels, layout()), *picture);
  picture->width = codec.width;
  picture->height = codec.height;
  repeat_edges(*picture, size);

  if (!last_pts_ && source_ != nullptr && source_->demuxer().is_live()) {
    origin_ = av_rescale_q(stamp.ticks, time_base_, AV_TIME_BASE_Q);
    // The sound from before the recording began.
    while (taker_ && source_->tracks().take(*taker_, stamp.ticks * av_q2d(time_base_), true)) continue;
  }
  const std::int64_t pts = av_rescale_q(stamp.ticks, time_base_, codec.time_base);
  picture->pts = last_pts_ ? std::max(pts, *last_pts_ + 1) : pts;
  const bool numbered = codec.codec_id == AV_CODEC_ID_WRAPPED_AVFRAME;
  if (!retimed_ && last_pts_ && (numbered ? pts != *last_pts_ + 1 : pts != picture->pts)) {
    retimed_ = true;
    warnings_.emplace_back(
        "the frames are unevenly spaced, which this format cannot hold; .mkv and .mp4 can, and --fps evens "
        "them out");
  }
  last_pts_ = picture->pts;
  lengths_[picture->pts] = av_rescale_q(stamp.length_ticks, time_base_, codec.time_base);
  end_seconds_ = (stamp.ticks + stamp.length_ticks) * av_q2d(time_base_);
  encode(picture.get());
  write_tracks_until(end_seconds_);
}

void Writer::encode(const AVFrame* picture) {
  AVCodecContext* codec = encoder_.context.get();
  check(avcodec_send_frame(codec, picture), destination_->action());
  const Packet packet(av_packet_alloc());
  while (true) {
    const int result = avcodec_receive_packet(codec, packet.get());
    if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return;
    check(result, destination_->action());
    if (const auto length = lengths_.extract(packet->pts)) packet->duration = length.mapped();
    mux(*packet, *video_, codec->time_base);
    ++video_packets_;
  }
}

void Writer::write_tracks_until(double seconds, bool is_end) {
  // The muxer holds packets back for those of the picture, which may be far off, or over.
  constexpr std::size_t kMostHeldBack = 2 << 20;
  if (!taker_) return;
  std::size_t bytes = 0;
  while (const Packet packet = source_->tracks().take(*taker_, seconds, is_end)) {
    const auto track = tracks_.find(packet->stream_index);
    if (track == tracks_.end()) continue;
    bytes += packet->size + sizeof(AVPacket);
    track->second->write(*packet);
    if (bytes < kMostHeldBack) continue;
    check(av_interleaved_write_frame(output_.get(), nullptr), destination_->action());
    bytes = 0;
  }
}

void Writer::finish_tracks(Ending ending) {
  if (!taker_) return;
  const double end = ending == Ending::whole ? std::max(end_seconds_, source_->planned_end()) : end_seconds_;
  if (ending != Ending::abandoned && end != kNever) source_->read_tracks_until(end);
  for (const auto& [index, track] : tracks_) track->end = end;
  write_tracks_until(end, true);
  for (const auto& [index, track] : tracks_) track->flush();
}

void Writer::mux(AVPacket& packet, const AVStream& stream, AVRational time_base) {
  const std::int64_t origin = av_rescale_q(origin_, AV_TIME_BASE_Q, time_base);
  for (std::int64_t* time : {&packet.pts, &packet.dts}) {
    if (*time != AV_NOPTS_VALUE) *time -= origin;
  }
  av_packet_rescale_ts(&packet, time_base, stream.time_base);
  // Muxers refuse the repeated timestamps that some recorders write.
  if (packet.dts != AV_NOPTS_VALUE) {
    const auto [last, first] = last_dts_.try_emplace(stream.index, packet.dts);
    const bool may_repeat = (output_->oformat->flags & AVFMT_TS_NONSTRICT) != 0;
    if (!first) last->second = packet.dts = std::max(packet.dts, last->second + (may_repeat ? 0 : 1));
    packet.pts = std::max(packet.pts, packet.dts);
  }
  packet.stream_index = stream.index;
  packet.pos = -1;
  destination_->write(packet);
}

std::string Writer::finish(Ending ending) {
  try {
    encode(nullptr);
    finish_tracks(ending);
  } catch (const IoError&) {
    // What fitted on a full disk can still get its index.
    if (ending != Ending::abandoned) throw;
  }
  if (video_packets_ == 0) return {};
  const bool indexed = std::exchange(trailer_written_, true);
  const int result = indexed ? 0 : destination_->write_trailer();
  if (ending != Ending::abandoned) destination_->verify(result);
  return destination_->close(ending != Ending::abandoned);
}

std::string Writer::encoding() const {
  const AVCodecContext& codec = *encoder_.context;
  return fmt::format("{} {}",
                     codec.codec_id == AV_CODEC_ID_WRAPPED_AVFRAME ? "raw" : avcodec_get_name(codec.codec_id),
                     av_get_pix_fmt_name(codec.pix_fmt));
}

}  // namespace cvocl::video
