#pragma once

#include <deque>
#include <opencv2/core/mat.hpp>

namespace cvocl {

/// The intermediate images of a stage's OpenCV call: Mats on the cpu backend and UMats on umat. They outlive
/// the call, so that a repeated call allocates nothing, as in a carefully written OpenCV program.
class Temporaries {
 public:
  explicit Temporaries(bool on_device) : on_device_(on_device) {}

  /// The next image. A call that asks in the same order gets the same images as last time.
  cv::_InputOutputArray next() { return on_device_ ? take(umats_) : take(mats_); }
  void rewind() { used_ = 0; }
  [[nodiscard]] const std::deque<cv::UMat>& device_images() const { return umats_; }

 private:
  template <class Image>
  cv::_InputOutputArray take(std::deque<Image>& images) {
    if (used_ == images.size()) images.emplace_back();
    return images[used_++];
  }

  bool on_device_;
  std::size_t used_ = 0;
  std::deque<cv::Mat> mats_;
  std::deque<cv::UMat> umats_;
};

}  // namespace cvocl
