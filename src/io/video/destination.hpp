#pragma once

#include "io/video.hpp"
#include "io/video/libav.hpp"

namespace cvocl::video {

/// Where a muxer's bytes go: a pipe, or a file under its partial name.
class Destination {
 public:
  explicit Destination(const VideoWriteRequest& request);
  /// A file that was not closed is removed.
  ~Destination();
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;

  [[nodiscard]] AVIOContext* io() const { return io_.get(); }
  [[nodiscard]] bool is_file() const { return !partial_.empty(); }
  /// "cannot write out.mp4"
  [[nodiscard]] const std::string& action() const { return action_; }

  /// Claims the disk space for a packet and for its entry in the index. MP4 does not play without the index
  /// at its end, so a full disk has to show while there is still room for that.
  void make_room_for(const AVPacket& packet);
  /// Returns the name that the file has then.
  std::string close(bool finished);

 private:
  void open_file();
  int write(const uint8_t* bytes, int size);

  std::string path_;
  std::string action_;
  std::string final_;
  std::string partial_;
  int descriptor_ = -1;
  Io io_;
  std::int64_t size_ = 0;
  std::int64_t needed_ = 1 << 15;
  std::int64_t claimed_ = 0;
};

}  // namespace cvocl::video
