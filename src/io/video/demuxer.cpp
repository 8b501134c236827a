#include "io/video/demuxer.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <filesystem>

#include "io/names.hpp"
#include "io/video/capture.hpp"
#include "io/video/live_stream.hpp"
#include "io/video/versions.hpp"

namespace cvocl::video {
namespace {

constexpr int kPipeBytes = 1 << 20;

bool says_cut_short(const std::string& complaint) {
  return complaint.starts_with("File ended prematurely");
}

}  // namespace

Demuxer::Demuxer(VideoReadRequest request)
    : request_(std::move(request)), action_("cannot read " + input_title(request_.path)) {
  take_logged_error();
  if (request_.url != nullptr) {
    open_url(*request_.url);
  } else {
    request_.camera ? open_camera(*request_.camera) : open_file();
  }
  const int index = av_find_best_stream(context_.get(), AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0);
  if (index < 0 || (context_->streams[index]->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0) {
    throw IoError(action_ + ": it holds no video");
  }
  video_ = context_->streams[index];
  known_tracks_ = context_->nb_streams;
}

Demuxer::~Demuxer() {
  if (pipe_ >= 0) close(pipe_);
}

void Demuxer::open_file() {
  std::error_code error;
  if (request_.path == "-" || std::filesystem::is_other(request_.path, error)) open_pipe();
  AVFormatContext* context = avformat_alloc_context();
  context->pb = pipe_io_.get();
  // The prefix makes any name a file's, and keeps a playlist in disguise from reaching the network.
  av_opt_set(context, "protocol_whitelist", "file", 0);
  // Some versions of these two ignore that.
  refuse_formats(*context, "dash,imf");
  check(avformat_open_input(&context, ("file:" + request_.path).c_str(), nullptr, nullptr), action_);
  context_ = Owned<AVFormatContext, avformat_close_input>(context);
  check(avformat_find_stream_info(context, nullptr), action_);
  complained_of_end_ = says_cut_short(take_logged_error());
}

void Demuxer::open_url(const Url& url) {
  auto input = std::make_unique<NetworkInput>(url, request_.stopping);
  if (input->is_live()) {
    live_ = std::make_shared<LiveStream>(url, std::move(input), request_.stopping);
    context_ = {live_, &live_->context()};
  } else {
    remote_ = std::move(input);
    context_ = {remote_, &remote_->context()};
  }
}

void Demuxer::open_pipe() {
  pipe_ = request_.path == "-" ? dup(STDIN_FILENO) : open(request_.path.c_str(), O_RDONLY | O_CLOEXEC);
  if (pipe_ < 0) check(AVERROR(errno), action_);
  fcntl(pipe_, F_SETPIPE_SZ, kPipeBytes);
  const auto read = [](void* self, uint8_t* bytes, int size) {
    return static_cast<Demuxer*>(self)->read_pipe(bytes, size);
  };
  // Standard input may be a file, and MP4 needs to seek.
  const auto seek = +[](void* self, int64_t offset, int whence) -> int64_t {
    return whence == AVSEEK_SIZE ? -1 : lseek(static_cast<Demuxer*>(self)->pipe_, offset, whence);
  };
  constexpr int kBufferBytes = 32768;
  pipe_io_.reset(avio_alloc_context(static_cast<uint8_t*>(av_malloc(kBufferBytes)), kBufferBytes, 0, this,
                                    read, nullptr, lseek(pipe_, 0, SEEK_CUR) == 0 ? seek : nullptr));
}

int Demuxer::read_pipe(uint8_t* bytes, int size) const {
  for (pollfd input{pipe_, POLLIN}; poll(&input, 1, 100) <= 0;) {
    if (request_.stopping()) return AVERROR_EXIT;
  }
  const ssize_t count = read(pipe_, bytes, size);
  return count > 0 ? static_cast<int>(count) : count == 0 ? AVERROR_EOF : AVERROR(errno);
}

void Demuxer::open_camera(const CameraMode& mode) {
  context_.reset(avformat_alloc_context(), avformat_free_context);
  capture_ = std::make_unique<Capture>(request_.path, mode, *context_, action_);
}

int Demuxer::passed_over() const {
  return capture_ ? capture_->passed_over() : live_ ? live_->passed_over() : 0;
}

std::optional<Stamp::Clock::time_point> Demuxer::arrival() const {
  return live_ ? std::optional(live_->arrival()) : std::nullopt;
}

int Demuxer::read_packet(Packet& packet) {
  packet = live_ ? live_->next() : Packet(av_packet_alloc());
  if (live_) return packet ? 0 : AVERROR_EOF;
  return remote_ ? remote_->read(*packet) : av_read_frame(context_.get(), packet.get());
}

std::string Demuxer::fault_for(int code) const {
  if (live_) return live_->fault();
  if (remote_ && code != AVERROR_EOF) return remote_->reason(code);
  if (is_cut_short()) return "it is cut short";
  // MJPEG in parts may end with the boundary of a part that never came.
  const bool is_after_last_part = std::string_view(context_->iformat->name) == "mpjpeg" &&
                                  context_->pb->eof_reached != 0 && context_->pb->error == 0;
  return code == AVERROR_EOF || is_after_last_part ? "" : reason_for(code);
}

double Demuxer::start_of(const AVPacket& packet) const {
  const std::int64_t ticks = packet.pts != AV_NOPTS_VALUE ? packet.pts : packet.dts;
  return ticks == AV_NOPTS_VALUE ? 0 : ticks * av_q2d(context_->streams[packet.stream_index]->time_base);
}

Packet Demuxer::next() {
  if (is_camera()) return capture_->newest(request_.stopping, fault_);
  while (!ended_) {
    Packet packet;
    take_logged_error();
    const int result = read_packet(packet);
    complained_of_end_ |= says_cut_short(take_logged_error());
    if (result < 0) {
      ended_ = true;
      if (!request_.stopping()) fault_ = fault_for(result);
      break;
    }
    const AVStream& stream = *context_->streams[packet->stream_index];
    end_seconds_ = std::max(end_seconds_, start_of(*packet) + packet->duration * av_q2d(stream.time_base));
    const AVMediaType type = stream.codecpar->codec_type;
    if (stream.index >= int(known_tracks_) && (type == AVMEDIA_TYPE_VIDEO || type == AVMEDIA_TYPE_AUDIO))
      has_late_tracks_ = true;
    end_byte_ = packet->pos + packet->size;
    last_was_corrupt_ = (packet->flags & AV_PKT_FLAG_CORRUPT) != 0;
    return packet;
  }
  return nullptr;
}

/// Most demuxers take a cut for the end, so each kind of container is asked in its own way.
bool Demuxer::is_cut_short() const {
  if (last_was_corrupt_ || complained_of_end_) return true;
  const std::string_view container = context_->iformat->name;
  if (container == "yuv4mpegpipe") return end_byte_ > 0 && avio_tell(context_->pb) > end_byte_;
  const std::int64_t size = avio_size(context_->pb);
  for (unsigned i = 0; i < context_->nb_streams && size > 0; ++i) {
    const AVIndexEntry* last = last_index_entry(*context_->streams[i]);
    if (last != nullptr && last->pos + last->size > size) return true;
  }
  if (container == "avi") return end_seconds_ < (video_->nb_frames - 1) * av_q2d(video_->time_base) - 1;
  // The margin is for a last frame whose length is not stored.
  return (container.starts_with("mov") || container == "flv") && size <= 0 &&
         end_seconds_ < double(context_->duration) / AV_TIME_BASE - 1;
}

}  // namespace cvocl::video
