#include "jobs/frame_buffer.hpp"

#include "core/error.hpp"

namespace cvocl {

cv::Mat FrameBuffer::take(const Shape& shape, ocl::Device* pin_for) {
  const bool pin = pin_for != nullptr && !pinning_refused_;
  if (shape.bytes() > capacity_ || (pin && !pinned_)) {
    release();
    try {
      if (pin) pinned_ = std::make_unique<ocl::PinnedBuffer>(*pin_for, shape.bytes());
    } catch (const DeviceError&) {
      // Ordinary memory is only slower.
      pinning_refused_ = true;
    }
    if (!pinned_) pages_ = std::make_unique<Pages>(shape.bytes());
    capacity_ = shape.bytes();
  }
  return {shape.size(), shape.cv_type(), pinned_ ? pinned_->data() : pages_->data()};
}

void FrameBuffer::forget_front(std::size_t bytes) {
  if (pages_) pages_->forget_front(bytes);
}

void FrameBuffer::release() {
  pages_.reset();
  pinned_.reset();
  capacity_ = 0;
}

}  // namespace cvocl
