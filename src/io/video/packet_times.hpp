#pragma once

// A packet's times, in seconds.

#include <cmath>
#include <limits>
#include <optional>

#include "io/video/versions.hpp"

namespace cvocl::video {

constexpr double kNever = std::numeric_limits<double>::infinity();

inline std::int64_t ticks_in(double seconds, AVRational time_base) {
  return std::llround(seconds / av_q2d(time_base));
}

/// When it is shown or, failing that, decoded. Its time base has to be set, as for all of these.
inline std::optional<double> start_of(const AVPacket& packet) {
  const std::int64_t ticks = packet.pts != AV_NOPTS_VALUE ? packet.pts : packet.dts;
  return ticks == AV_NOPTS_VALUE ? std::nullopt : std::optional(ticks * av_q2d(time_base_of(packet)));
}

inline double seconds_of(const AVPacket& packet) {
  return packet.duration * av_q2d(time_base_of(packet));
}

inline void delay(AVPacket& packet, double seconds) {
  for (std::int64_t* time : {&packet.pts, &packet.dts}) {
    if (*time != AV_NOPTS_VALUE) *time += ticks_in(seconds, time_base_of(packet));
  }
}

inline bool is_cover(const AVStream& stream) {
  return (stream.disposition & AV_DISPOSITION_ATTACHED_PIC) != 0;
}

}  // namespace cvocl::video
