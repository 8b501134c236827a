#include "io/video/packet_spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <span>

#include "io/video/versions.hpp"

namespace cvocl::video {
namespace {

constexpr std::string_view kSpoolAction =
    "cannot keep the sound that waits for the picture in a temporary file; set TMPDIR to a folder with room";

/// The bytes follow, and then the side data, each part after its AVPacketSideData.
struct SpooledPacket {
  AVPacket packet;
  int lap;
  int follows_join;
};

std::size_t memory_of(const AVPacket& packet) {
  constexpr std::size_t kOverhead = 256;
  return packet.size + kOverhead;
}

}  // namespace

PacketSpool::~PacketSpool() {
  if (file_ >= 0) close(file_);
}

void PacketSpool::push(Entry entry) {
  constexpr std::size_t kMostHeld = 4 << 20;
  if (read_at_ < write_at_ || held_bytes_ > kMostHeld) return store(entry);
  held_bytes_ += memory_of(*entry.packet);
  held_.push_back(std::move(entry));
}

PacketSpool::Entry PacketSpool::pop() {
  if (held_.size() == 1 && read_at_ < write_at_) {
    held_bytes_ += memory_of(*held_.emplace_back(load()).packet);
    if (read_at_ == write_at_) read_at_ = write_at_ = 0;
  }
  Entry entry = std::move(held_.front());
  held_.pop_front();
  held_bytes_ -= memory_of(*entry.packet);
  return entry;
}

void PacketSpool::store(const Entry& entry) {
  if (file_ < 0) {
    const char* folder = std::getenv("TMPDIR");
    std::string name =
        fmt::format("{}/cvocl-XXXXXX", folder != nullptr && *folder != 0 ? folder : "/var/tmp");
    file_ = mkostemp(name.data(), O_CLOEXEC);
    if (file_ < 0) check(AVERROR(errno), kSpoolAction);
    unlink(name.c_str());
  }
  const AVPacket& packet = *entry.packet;
  const SpooledPacket head{packet, entry.lap, entry.follows_join ? 1 : 0};
  put(&head, sizeof head);
  put(packet.data, packet.size);
  for (const AVPacketSideData& side : std::span(packet.side_data, packet.side_data_elems)) {
    put(&side, sizeof side);
    put(side.data, side.size);
  }
}

PacketSpool::Entry PacketSpool::load() {
  SpooledPacket head{};
  get(&head, sizeof head);
  Packet packet(av_packet_alloc());
  check(av_new_packet(packet.get(), head.packet.size), kSpoolAction);
  get(packet->data, packet->size);
  packet->pts = head.packet.pts;
  packet->dts = head.packet.dts;
  packet->duration = head.packet.duration;
  set_time_base(*packet, time_base_of(head.packet));
  packet->flags = head.packet.flags;
  packet->stream_index = head.packet.stream_index;
  for (int i = 0; i < head.packet.side_data_elems; ++i) {
    AVPacketSideData side{};
    get(&side, sizeof side);
    uint8_t* room = av_packet_new_side_data(packet.get(), side.type, side.size);
    if (room == nullptr) throw std::bad_alloc();
    get(room, side.size);
  }
  return {std::move(packet), head.lap, head.follows_join != 0};
}

void PacketSpool::put(const void* bytes, std::size_t count) {
  errno = ENOSPC;
  if (pwrite(file_, bytes, count, write_at_) != ssize_t(count)) check(AVERROR(errno), kSpoolAction);
  write_at_ += ssize_t(count);
}

void PacketSpool::get(void* bytes, std::size_t count) {
  errno = EIO;
  if (pread(file_, bytes, count, read_at_) != ssize_t(count)) check(AVERROR(errno), kSpoolAction);
  read_at_ += ssize_t(count);
}

}  // namespace cvocl::video
