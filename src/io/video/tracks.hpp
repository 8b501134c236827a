#pragma once

// Sound, subtitles and attachments, on their way past the filter.

#include <functional>

#include "io/video/libav.hpp"

namespace cvocl::video {

/// Takes a packet for an output stream, with its timestamps in `time_base`.
using Mux = std::function<void(AVPacket& packet, const AVStream& stream, AVRational time_base)>;

class Track {
 public:
  virtual ~Track() = default;
  virtual void write(AVPacket& packet) = 0;
  virtual void flush() {}
};

/// Adds a stream that is a copy of `from`, or else a conversion. Returns null, with a warning, for what is
/// left out. Throws UsageError where the container has such tracks but cannot hold this one.
std::unique_ptr<Track> add_track(const AVStream& from, AVFormatContext& output, const Mux& mux,
                                 Warnings& warnings);

}  // namespace cvocl::video
