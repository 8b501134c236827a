#include "io/video/track_queues.hpp"

#include <algorithm>
#include <utility>

namespace cvocl::video {
namespace {

PacketSpool::Entry copy_of(const PacketSpool::Entry& entry) {
  return {Packet(av_packet_clone(entry.packet.get())), entry.lap, entry.follows_join};
}

}  // namespace

void TrackQueues::set_span(const Span& span) {
  const std::scoped_lock lock(mutex_);
  span_ = span;
}

TrackQueues::Span TrackQueues::span() const {
  const std::scoped_lock lock(mutex_);
  return span_;
}

void TrackQueues::drop() {
  const std::scoped_lock lock(mutex_);
  keeps_ = false;
  for (auto& queues : queues_) queues.clear();
}

double TrackQueues::shift_of(int lap) const {
  return (lap > 0 ? lap * (span_.until - span_.from) : 0) - (span_.is_rebased ? span_.from : 0);
}

bool TrackQueues::is_outside(const AVPacket& packet, const Kind& kind) const {
  // A decoder needs the sound before the first that is heard.
  constexpr double kLeadIn = 0.1;
  const std::optional<double> start = start_of(packet);
  if (!start || kind.type == AVMEDIA_TYPE_ATTACHMENT) return false;
  if (span_.loops && *start >= span_.until) return true;
  const double lead_in = kind.type == AVMEDIA_TYPE_AUDIO ? kLeadIn : 0;
  return span_.is_rebased && *start < span_.from && *start + seconds_of(packet) <= span_.from - lead_in;
}

void TrackQueues::push(PacketSpool::Entry entry, const AVStream& stream) {
  const std::scoped_lock lock(mutex_);
  const AVCodecParameters& codec = *stream.codecpar;
  const Kind kind{is_cover(stream) ? AVMEDIA_TYPE_ATTACHMENT : codec.codec_type,
                  codec.sample_rate > 0 ? double(codec.frame_size) / codec.sample_rate : 0};
  const bool is_taken = kind.type == AVMEDIA_TYPE_AUDIO || kind.type == AVMEDIA_TYPE_SUBTITLE ||
                        (is_cover(stream) && entry.lap == 0);
  if (!keeps_ || !is_taken || is_outside(*entry.packet, kind)) return;
  kinds_[stream.index] = kind;
  for (std::size_t i = 1; i < queues_.size(); ++i) queues_[i][stream.index].spool.push(copy_of(entry));
  queues_.front()[stream.index].spool.push(std::move(entry));
}

std::size_t TrackQueues::add_taker() {
  const std::scoped_lock lock(mutex_);
  if (takers_ == 0) return takers_++;
  std::map<int, Queue> first;
  first.swap(queues_.front());
  std::map<int, Queue>& added = queues_.emplace_back();
  for (auto& [index, queue] : first) {
    while (queue.spool.front() != nullptr) {
      PacketSpool::Entry entry = queue.spool.pop();
      added[index].spool.push(copy_of(entry));
      queues_.front()[index].spool.push(std::move(entry));
    }
  }
  return takers_++;
}

/// Both are still on the file's clock.
void TrackQueues::clip_subtitle(AVPacket& packet, double end) const {
  const std::optional<double> start = start_of(packet);
  if (!start) return;
  const double first = span_.is_rebased ? std::max(*start, span_.from) : *start;
  const double last = std::min({*start + seconds_of(packet), span_.until, end});
  delay(packet, first - *start);
  packet.duration = std::max<std::int64_t>(0, ticks_in(last - first, time_base_of(packet)));
}

/// Players put packets of sound back to back. So after a seam, those that overlap go, and the rest move by up
/// to half a packet to close the gap. The error does not add up from seam to seam.
bool TrackQueues::fit_sound(const PacketSpool::Entry& entry, const Kind& kind, Queue& queue) {
  AVPacket& packet = *entry.packet;
  const double start = start_of(packet).value_or(0);
  const double length = std::max(seconds_of(packet), kind.least_seconds);
  queue.at_seam |= entry.follows_join || std::exchange(queue.lap, entry.lap) != entry.lap;
  if (queue.at_seam) {
    if (start + length / 2 < queue.end) return false;
    queue.nudge = start - length / 2 <= queue.end ? queue.end - start : 0;
    queue.at_seam = false;
  }
  delay(packet, queue.nudge);
  queue.end = start + queue.nudge + length;
  return true;
}

Packet TrackQueues::take(std::size_t taker, double seconds, bool is_end) {
  const std::scoped_lock lock(mutex_);
  while (true) {
    Queue* due = nullptr;
    double earliest = seconds;
    for (auto& [index, queue] : queues_[taker]) {
      const PacketSpool::Entry* entry = queue.spool.front();
      if (entry == nullptr) continue;
      const Kind& kind = kinds_[index];
      const double start =
          is_outside(*entry->packet, kind) || kind.type == AVMEDIA_TYPE_ATTACHMENT
              ? -kNever
              : start_of(*entry->packet).value_or(-kNever) + shift_of(entry->lap) + queue.nudge;
      const bool waits =
          !is_end && kind.type == AVMEDIA_TYPE_AUDIO && start + seconds_of(*entry->packet) > seconds;
      if (start < earliest && !waits) earliest = start, due = &queue;
    }
    if (due == nullptr) return nullptr;
    PacketSpool::Entry entry = due->spool.pop();
    AVPacket& packet = *entry.packet;
    const Kind& kind = kinds_[packet.stream_index];
    if (kind.type == AVMEDIA_TYPE_ATTACHMENT) return std::move(entry.packet);
    if (is_outside(packet, kind)) continue;
    const double shift = shift_of(entry.lap);
    if (kind.type == AVMEDIA_TYPE_SUBTITLE) clip_subtitle(packet, is_end ? seconds - shift : kNever);
    delay(packet, shift);
    if (kind.type != AVMEDIA_TYPE_AUDIO) return std::move(entry.packet);
    // It would have the padding of the file's last packet skipped.
    if (span_.loops) av_packet_free_side_data(&packet);
    if (fit_sound(entry, kind, *due)) return std::move(entry.packet);
  }
}

}  // namespace cvocl::video
