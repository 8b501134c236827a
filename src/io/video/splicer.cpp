#include "io/video/splicer.hpp"

#include <algorithm>

namespace cvocl::video {
namespace {

/// As to FFmpeg, a pause is shorter than this.
constexpr double kLongestPause = 10;
/// Sound may overlap by what an encoder pads it with. That is left out, so that the picture does not stall.
constexpr double kSoundPadding = 0.1;

}  // namespace

Packet Splicer::read() {
  Packet packet = demuxer_.next();
  if (packet) set_time_base(*packet, demuxer_.context().streams[packet->stream_index]->time_base);
  return packet;
}

void Splicer::forget() {
  ahead_.clear();
  clocks_.clear();
}

bool Splicer::jumps(const AVPacket& packet, const Clock& clock, double offset) const {
  // A live source keeps its own times in order.
  if (demuxer_.is_live() || packet.dts == AV_NOPTS_VALUE || clock.last_decoded == -kNever) return false;
  const double time = packet.dts * av_q2d(time_base_of(packet)) + offset;
  // Other containers store pauses on purpose, and leave the order of decoding to be guessed.
  if ((demuxer_.context().iformat->flags & AVFMT_TS_DISCONT) == 0)
    return time < clock.last_decoded - std::max(1.0, 16 * seconds_of(packet));
  return time < clock.last_decoded - kSoundPadding || time > furthest_ + kLongestPause;
}

/// Reads ahead, to learn where each track ends before the join and begins after it.
double Splicer::offset_for_join(const AVPacket& first) {
  constexpr double kFurthestApart = 1.5;
  constexpr std::size_t kMostPackets = 2000;
  std::map<int, double> ends;
  for (const auto& [index, clock] : clocks_) ends[index] = clock.end;
  std::map<int, double> starts{{first.stream_index, start_of(first).value_or(0)}};
  const double enough = starts.begin()->second + kFurthestApart;
  for (std::size_t i = 0; i < kMostPackets && starts.size() < clocks_.size(); ++i) {
    if (i == ahead_.size()) {
      Packet more = read();
      if (!more) break;
      ahead_.push_back(std::move(more));
    }
    const AVPacket& packet = *ahead_[i];
    const auto clock = clocks_.find(packet.stream_index);
    const std::optional<double> start = start_of(packet);
    if (clock == clocks_.end() || !start) continue;
    if (packet.stream_index == first.stream_index && *start > enough) break;
    if (starts.contains(clock->first)) continue;
    if (jumps(packet, clock->second, clock->second.offset)) {
      starts[clock->first] = *start;
    } else {
      ends[clock->first] = std::max(ends[clock->first], *start + clock->second.offset + seconds_of(packet));
    }
  }
  double offset = -kNever;
  for (const auto& [index, start] : starts) {
    const bool may_overlap = index != demuxer_.video().index && starts.contains(demuxer_.video().index);
    offset = std::max(offset, ends[index] - start - (may_overlap ? kSoundPadding : 0));
  }
  return offset;
}

Splicer::Spliced Splicer::next() {
  Spliced result{ahead_.empty() ? read() : std::move(ahead_.front())};
  if (!ahead_.empty()) ahead_.pop_front();
  if (!result.packet) return result;
  AVPacket& packet = *result.packet;
  const AVStream& stream = *demuxer_.context().streams[packet.stream_index];
  const bool is_sound = stream.codecpar->codec_type == AVMEDIA_TYPE_AUDIO;
  if (!is_sound && packet.stream_index != demuxer_.video().index) {
    delay(packet, newest_offset_);
    return result;
  }
  Clock& clock = clocks_.try_emplace(packet.stream_index, Clock{newest_offset_}).first->second;
  if (jumps(packet, clock, clock.offset)) {
    if (jumps(packet, clock, newest_offset_)) newest_offset_ = offset_for_join(packet);
    clock.offset = newest_offset_;
    result.follows_join = true;
  }
  delay(packet, clock.offset);
  // A program stream need not state every time.
  if (is_sound && packet.pts == AV_NOPTS_VALUE)
    packet.pts = packet.dts =
        ticks_in(start_of(packet).value_or(std::max(clock.end, 0.0)), time_base_of(packet));
  if (packet.dts != AV_NOPTS_VALUE) clock.last_decoded = packet.dts * av_q2d(time_base_of(packet));
  if (const std::optional<double> start = start_of(packet)) {
    // Nor does it say when a frame is shown that is held back, which is after all the others.
    const bool is_held = packet.pts == AV_NOPTS_VALUE && stream.codecpar->video_delay > 0;
    clock.end = std::max(clock.end, *start + seconds_of(packet) * (is_held ? 2 : 1));
    furthest_ = std::max(furthest_, clock.end);
  }
  return result;
}

}  // namespace cvocl::video
