#include "io/video/live_stream.hpp"
#include "io/video/versions.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <utility>

namespace cvocl::video {
namespace {

constexpr AVRational kLiveTimeBase{1, 90'000};
constexpr AVRational kMicroseconds{1, AV_TIME_BASE};
constexpr std::int64_t kSecond = AV_TIME_BASE;
constexpr auto kGlance = std::chrono::milliseconds(50);

int picture_track_of(AVFormatContext& context) {
  for (const AVStream* stream : std::span(context.streams, context.nb_streams)) {
    if (stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO) {
      const int best = av_find_best_stream(&context, AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0);
      return best >= 0 ? best : stream->index;
    }
  }
  return -1;
}

std::optional<std::int64_t> microseconds_of(const AVPacket& packet, AVRational time_base) {
  const std::int64_t ticks = packet.dts != AV_NOPTS_VALUE ? packet.dts : packet.pts;
  return ticks == AV_NOPTS_VALUE ? std::nullopt
                                 : std::optional(av_rescale_q(ticks, time_base, kMicroseconds));
}

void move_in_time(AVPacket& packet, AVRational from, AVRational to, std::int64_t microseconds) {
  av_packet_rescale_ts(&packet, from, to);
  for (std::int64_t* time : {&packet.pts, &packet.dts}) {
    if (*time != AV_NOPTS_VALUE) *time += av_rescale_q(microseconds, kMicroseconds, to);
  }
}

/// Tells the decoder of new parameters, unless the packet does already.
void add_parameters(AVPacket& packet, const uint8_t* bytes, std::size_t size) {
  if (size == 0 || av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, nullptr) != nullptr) return;
  if (uint8_t* room = av_packet_new_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, size))
    std::copy_n(bytes, size, room);
}

bool is_key_frame(const AVPacket& packet) {
  return (packet.flags & AV_PKT_FLAG_KEY) != 0;
}

}  // namespace

LiveStream::LiveStream(const Url& url, std::unique_ptr<NetworkInput> first, std::function<bool()> stopping)
    : url_(url),
      stopping_([this, asked = std::move(stopping)] { return closing_ || asked(); }),
      input_(std::move(first)),
      model_(avformat_alloc_context(), avformat_free_context),
      video_(picture_track_of(input_->context())) {
  if (video_ < 0) throw IoError(fmt::format("cannot read {}: it holds no video", url.name));
  input_->stop_when(stopping_);
  describe_tracks();
  // Its frames come several seconds at a time.
  if (input_->is_playlist()) longest_wait_ = 30;
  const bool has_times = input_->has_times();
  thread_ = std::thread([this] { receive_all(); });
  if (!has_times) measure_rate();
}

LiveStream::~LiveStream() {
  closing_ = true;
  thread_.join();
}

void LiveStream::describe_tracks() {
  AVFormatContext& context = input_->context();
  model_->iformat = context.iformat;
  model_->start_time = model_->duration = AV_NOPTS_VALUE;
  av_dict_copy(&model_->metadata, context.metadata, 0);
  for (AVStream* from : std::span(context.streams, context.nb_streams)) {
    AVStream& to = *avformat_new_stream(model_.get(), nullptr);
    avcodec_parameters_copy(to.codecpar, from->codecpar);
    av_dict_copy(&to.metadata, from->metadata, 0);
    to.time_base = from->index == video_ ? kLiveTimeBase : from->time_base;
    to.sample_aspect_ratio = from->sample_aspect_ratio;
    to.disposition = from->disposition;
    if (from->index == video_)
      to.avg_frame_rate = to.r_frame_rate = av_guess_frame_rate(&context, from, nullptr);
    // RTP's clock stands in for a rate that is not known.
    if (av_q2d(to.r_frame_rate) > 1000) to.avg_frame_rate = to.r_frame_rate = {30, 1};
    // Sound that was announced and has not come cannot be described, nor can a second picture be followed.
    const AVMediaType type = to.codecpar->codec_type;
    if ((type == AVMEDIA_TYPE_AUDIO && to.codecpar->sample_rate == 0) ||
        (type == AVMEDIA_TYPE_VIDEO && from->index != video_))
      to.codecpar->codec_type = AVMEDIA_TYPE_DATA;
  }
  last_ticks_.assign(context.nb_streams, std::numeric_limits<std::int64_t>::min());
}

void LiveStream::measure_rate() {
  constexpr std::size_t kEnough = 8;
  std::unique_lock lock(mutex_);
  const auto wait_for = [&](std::size_t count, double seconds) {
    const auto deadline = seconds_from_now(seconds);
    while (!ended_ && waiting_.size() < count && Stamp::Clock::now() < deadline)
      changed_.wait_for(lock, kGlance);
  };
  wait_for(2, url_.settings.timeout);
  wait_for(kEnough, 0.3);
  double rate = 30;
  if (waiting_.size() > 1) {
    const double seconds =
        std::chrono::duration<double>(waiting_.back().arrival - waiting_.front().arrival).count();
    rate = std::clamp(static_cast<double>(waiting_.size() - 1) / std::max(seconds, 1e-3), 1.0, 60.0);
  }
  AVStream& stream = *model_->streams[video_];
  stream.avg_frame_rate = stream.r_frame_rate = {static_cast<int>(std::lround(rate)), 1};
}

void LiveStream::receive_all() {
  try {
    while (reconnect(receive())) continue;
  } catch (const std::exception& error) {
    fault_ = error.what();
  }
  input_.reset();
  const std::scoped_lock lock(mutex_);
  ended_ = true;
  changed_.notify_all();
}

int LiveStream::receive() {
  const AVFormatContext& context = input_->context();
  const AVStream& picture = *context.streams[picture_track_of(input_->context())];
  const AVCodecID codec = model_->streams[video_]->codecpar->codec_id;
  if (picture.codecpar->codec_id != codec) {
    throw IoError(fmt::format("it came back as {}, and was {}; start the job again",
                              avcodec_get_name(picture.codecpar->codec_id), avcodec_get_name(codec)));
  }
  offset_.reset();
  bool is_resumed = last_arrival_.has_value();
  while (!stopping_()) {
    Packet packet(av_packet_alloc());
    if (const int result = input_->read(*packet); result < 0) return result;
    const AVStream& from = *context.streams[packet->stream_index];
    if (&from != &picture) {
      if (place_other(*packet, from)) queue(std::move(packet));
      continue;
    }
    // The decoder still holds pictures from before, which these would be built on.
    if (is_resumed && has_key_frames_ && !is_key_frame(*packet)) continue;
    if (std::exchange(is_resumed, false))
      add_parameters(*packet, picture.codecpar->extradata, picture.codecpar->extradata_size);
    has_key_frames_ |= is_key_frame(*packet);
    place_picture(*packet, from.time_base);
    queue(std::move(packet));
  }
  return AVERROR_EXIT;
}

void LiveStream::place_picture(AVPacket& packet, AVRational time_base) {
  // Far enough apart for a container that counts milliseconds.
  constexpr std::int64_t kLeastStep = 2000;
  const std::int64_t passed = last_arrival_ ? std::llround(seconds_since(*last_arrival_) * kSecond) : 0;
  const std::int64_t by_clock = last_arrival_ ? latest_time_ + std::max(passed, kLeastStep) : 0;
  last_arrival_ = Stamp::Clock::now();
  packet.stream_index = video_;
  const std::optional<std::int64_t> stated = microseconds_of(packet, time_base);
  if (!input_->has_times() || (!stated && !offset_)) {
    last_time_ = latest_time_ = by_clock;
    packet.pts = packet.dts = av_rescale_q(by_clock, kMicroseconds, kLiveTimeBase);
    packet.duration = 0;
    return;
  }
  if (stated) {
    // A sender that starts anew, or sets its clock, is followed by the clock here.
    const std::int64_t step = *stated + offset_.value_or(0) - last_time_;
    if (!offset_ || step < -kSecond || step > passed + 5 * kSecond) offset_ = by_clock - *stated;
    last_time_ = *stated + *offset_;
  }
  move_in_time(packet, time_base, kLiveTimeBase, offset_.value_or(0));
  if (packet.pts != AV_NOPTS_VALUE)
    latest_time_ = std::max(latest_time_, av_rescale_q(packet.pts, kLiveTimeBase, kMicroseconds));
}

bool LiveStream::place_other(AVPacket& packet, const AVStream& from) {
  const std::optional<std::int64_t> stated = microseconds_of(packet, from.time_base);
  if (!stated || !offset_ || std::abs(*stated + *offset_ - last_time_) > 30 * kSecond ||
      from.index >= std::ssize(last_ticks_) || from.index == video_)
    return false;
  const AVStream& to = *model_->streams[from.index];
  if (from.codecpar->codec_id != to.codecpar->codec_id ||
      from.codecpar->sample_rate != to.codecpar->sample_rate ||
      speakers_of(*from.codecpar).count != speakers_of(*to.codecpar).count)
    return false;
  move_in_time(packet, from.time_base, to.time_base, *offset_);
  const std::int64_t ticks = packet.dts != AV_NOPTS_VALUE ? packet.dts : packet.pts;
  if (ticks <= last_ticks_[from.index]) return false;
  last_ticks_[from.index] = ticks;
  return true;
}

void LiveStream::queue(Packet packet) {
  constexpr std::size_t kMostBytes = 64 << 20;
  std::unique_lock lock(mutex_);
  while (waiting_bytes_ > kMostBytes && !stopping_()) changed_.wait_for(lock, kGlance);
  waiting_bytes_ += packet->size;
  waiting_.push_back({std::move(packet), Stamp::Clock::now()});
  changed_.notify_all();
}

bool LiveStream::reconnect(int code) {
  const std::int64_t length = input_->context().duration;
  const bool is_closed = code == AVERROR_EOF && !input_->is_endless();
  if (stopping_() ||
      (is_closed && (input_->is_playlist() || (length > 0 && latest_time_ > length - kSecond))))
    return false;
  const std::string why = input_->reason(code);
  // A port that is listened on has to be free first.
  input_.reset();
  const NetworkSettings& settings = url_.settings;
  if (settings.reconnect > 0)
    settings.warn(fmt::format("{}: {}. Reconnecting for up to {} s", url_.name, why, settings.reconnect));
  const auto lost = Stamp::Clock::now();
  std::string last_failure;
  for (double pause = 0.1; seconds_since(lost) < settings.reconnect; pause = std::min(2 * pause, 2.0)) {
    sleep_until(seconds_from_now(std::min(pause, settings.reconnect - seconds_since(lost))), stopping_);
    if (stopping_()) return false;
    try {
      input_ = std::make_unique<NetworkInput>(url_, stopping_);
      // A server that is back may not have its picture yet, or may show a card in its place.
      if (input_->is_live() && picture_track_of(input_->context()) >= 0) {
        settings.warn(fmt::format("{}: reconnected after {:.1f} s", url_.name, seconds_since(lost)));
        return true;
      }
      input_.reset();
    } catch (const IoError& error) {
      last_failure = fmt::format(" ({})", error.what());
    }
  }
  if (is_closed || stopping_()) return false;
  throw IoError(settings.reconnect > 0
                    ? fmt::format("the stream was lost, and did not come back within {} s{}; --reconnect "
                                  "tries for longer",
                                  settings.reconnect, last_failure)
                    : why);
}

void LiveStream::catch_up() {
  const auto is_picture = [&](const Received& one) { return one.packet->stream_index == video_; };
  const auto key = std::find_if(waiting_.rbegin(), waiting_.rend(), [&](const Received& one) {
    return is_picture(one) && is_key_frame(*one.packet);
  });
  if (key == waiting_.rend()) return;
  for (auto older = std::next(key); older != waiting_.rend(); ++older) {
    if (!is_picture(*older)) continue;
    SideDataSize size = 0;
    const uint8_t* parameters =
        av_packet_get_side_data(older->packet.get(), AV_PKT_DATA_NEW_EXTRADATA, &size);
    add_parameters(*key->packet, parameters, size);
    waiting_bytes_ -= older->packet->size;
    older->packet.reset();
    ++passed_over_;
  }
  std::erase_if(waiting_, [](const Received& one) { return !one.packet; });
}

Packet LiveStream::next() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return ended_ || !waiting_.empty(); });
  if (waiting_.empty()) return nullptr;
  if (seconds_since(waiting_.front().arrival) > longest_wait_) catch_up();
  Received first = std::move(waiting_.front());
  waiting_.pop_front();
  waiting_bytes_ -= first.packet->size;
  if (first.packet->stream_index == video_) arrival_ = first.arrival;
  changed_.notify_all();
  return std::move(first.packet);
}

}  // namespace cvocl::video
