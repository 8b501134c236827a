#pragma once

#include <deque>
#include <vector>

#include "ocl/api.hpp"
#include "runtime/ports.hpp"

namespace cvocl::api {

/// Lets the caller release a UMat while queued work still uses it. OpenCV's own kernels do so with a callback
/// for each launch, which takes longer than a fast kernel runs.
class ImagesInFlight {
 public:
  /// Call it once the work on these is in the calling thread's queue.
  void hold(const Ports& ports);

 private:
  struct Held {
    std::vector<cv::UMat> images;
    /// None for the latest, which the next call is likely to use again.
    ocl::Shared<cl_event> done;
  };

  std::deque<Held> calls_;
};

}  // namespace cvocl::api
