#pragma once

#include <memory>
#include <opencv2/core/mat.hpp>

#include "core/shape.hpp"
#include "ocl/pinned.hpp"
#include "runtime/host.hpp"

namespace cvocl {

/// The host memory of one frame after another. It grows to the largest of them.
class FrameBuffer {
 public:
  /// Valid until the next call. With a device, the memory is pinned for it if the driver allows.
  cv::Mat take(const Shape& shape, ocl::Device* pin_for);
  /// Likewise, laid out for a device that maps the host's memory.
  cv::Mat take_frame(const Shape& shape);
  [[nodiscard]] bool is_pinned() const { return pinned_ != nullptr; }
  /// Hands back the memory of pixels that are no longer needed.
  void forget_front(std::size_t bytes);
  void release();

 private:
  void* take_bytes(std::size_t bytes, ocl::Device* pin_for);

  std::unique_ptr<Pages> pages_;
  std::unique_ptr<ocl::PinnedBuffer> pinned_;
  std::size_t capacity_ = 0;
  bool pinning_refused_ = false;
};

/// An image of `shape` in the memory of `frame`, which is at least as large and has no parent.
inline cv::Mat in_memory_of(const cv::Mat& frame, const Shape& shape) {
  return {shape.size(), shape.cv_type(), frame.data};
}

}  // namespace cvocl
