#pragma once

// The same frames through each backend, one at a time and with their transfers, as a live source would send
// them.

#include <span>

#include "core/difference.hpp"
#include "tools/compare/sequence_check.hpp"
#include "tools/statistics.hpp"

namespace cvocl::tools {

struct Replay {
  Backend backend = Backend::cpu;
  double fps = 0;
  /// From the pixels in host memory to the result there.
  Timing latency;
  /// Of the result, from the first backend's: the largest of any frame, and the share of all the frames'
  /// pixels. None where no frame has a result.
  std::optional<Difference> difference;
  /// The one that differs most.
  std::size_t worst_frame = 0;
};

/// `baseline` is what cpu and umat run; they are left out if it needs a device. Each backend gets the frames
/// once for their pixels, and `rounds` times for the clock.
std::vector<Replay> replay(std::span<const CapturedFrame> frames, const FileJob& job, const FileTask& task,
                           const SharedRecipe& baseline, int rounds);

}  // namespace cvocl::tools
