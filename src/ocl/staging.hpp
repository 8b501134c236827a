#pragma once

#include <memory>
#include <opencv2/core/mat.hpp>

#include "ocl/pinned.hpp"

namespace cvocl::ocl {

/// Blocking transfers of images in ordinary memory, by way of a pinned buffer. A driver copies through
/// buffers of its own, but on one core and one image at a time. Here OpenCV's threads copy one band of rows
/// while the band before it crosses the bus. It serves one thread at a time, which is bound to the device.
class Staging {
 public:
  explicit Staging(Device& device) : device_(device) {}

  /// False for a small image, and where the driver pins none.
  [[nodiscard]] bool prepare(const cv::Mat& image, std::size_t pitch);
  /// For an image that it is prepared for. The buffer's padding is overwritten.
  void write(const cv::Mat& image, cl_mem buffer, std::size_t pitch);
  void read(cl_mem buffer, std::size_t pitch, cv::Mat& image);

  void release();

 private:
  /// Calls `move(rows, staged)` for each band, and `drain` whenever the pinned buffer is used up.
  template <class Move, class Drain>
  void in_bands(const cv::Mat& image, std::size_t pitch, const Move& move, const Drain& drain);

  Device& device_;
  std::unique_ptr<PinnedBuffer> pinned_;
  std::size_t capacity_ = 0;
  bool refused_ = false;
};

}  // namespace cvocl::ocl
