#pragma once

#include "codecs/batch.hpp"
#include "jobs/frame_task.hpp"

namespace cvocl {

struct BatchResult {
  /// With the images whose pixels have come back.
  FrameResult frame;
  /// Those of the wiring's outputs that `keep` lets through, each with the graph's output that holds it.
  std::map<std::size_t, std::size_t> kept;
};

BatchResult result_of(const BatchItem& item, const BatchOutcome& outcome,
                      std::shared_ptr<const ocl::DeviceInfo> device);

}  // namespace cvocl
