#include "jobs/frame_buffer.hpp"

#include "core/error.hpp"
#include "core/padding.hpp"
#include "ocl/frames.hpp"

namespace cvocl {

cv::Mat FrameBuffer::take(const Shape& shape, ocl::Device* pin_for) {
  return {shape.size(), shape.cv_type(), take_bytes(shape.bytes(), pin_for)};
}

cv::Mat FrameBuffer::take_frame(const Shape& shape) {
  if (pinned_) release();
  return ocl::frame_in(take_bytes(padded_bytes(shape), nullptr), shape);
}

void* FrameBuffer::take_bytes(std::size_t bytes, ocl::Device* pin_for) {
  const bool pin = pin_for != nullptr && !pinning_refused_;
  if (bytes > capacity_ || (pin && !pinned_)) {
    release();
    try {
      if (pin) pinned_ = std::make_unique<ocl::PinnedBuffer>(*pin_for, bytes);
    } catch (const DeviceError&) {
      // Ordinary memory is only slower.
      pinning_refused_ = true;
    }
    if (!pinned_) pages_ = std::make_unique<Pages>(bytes);
    capacity_ = bytes;
  }
  return pinned_ ? pinned_->data() : pages_->data();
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
