#pragma once

#include <array>
#include <deque>
#include <opencv2/core/mat.hpp>

#include "ocl/api.hpp"

namespace cvocl::api {

/// Lets the caller release a UMat while queued work still uses it. OpenCV's own kernels do so with a callback
/// for each launch, which takes longer than a fast kernel runs.
class Loans {
 public:
  /// Call it once the work on these is in the calling thread's queue. Either may be empty.
  void cover(const cv::UMat& input, const cv::UMat& output);

 private:
  struct Loan {
    std::array<cv::UMat, 2> images;
    /// None for the latest, which the next call is likely to use again.
    ocl::Shared<cl_event> done;
  };

  std::deque<Loan> loans_;
};

}  // namespace cvocl::api
