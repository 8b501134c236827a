#include "ocl/frames.hpp"

#include "core/padding.hpp"

namespace cvocl::ocl {
namespace {

/// A frame's header names this allocator, which its copies and views inherit. It changes no allocation.
class FrameMark final : public cv::MatAllocator {
 public:
  cv::UMatData* allocate(int dims, const int* sizes, int type, void* data, size_t* steps,
                         cv::AccessFlag access, cv::UMatUsageFlags usage) const override {
    return cv::Mat::getStdAllocator()->allocate(dims, sizes, type, data, steps, access, usage);
  }
  bool allocate(cv::UMatData* data, cv::AccessFlag access, cv::UMatUsageFlags usage) const override {
    return cv::Mat::getStdAllocator()->allocate(data, access, usage);
  }
  void deallocate(cv::UMatData* data) const override { cv::Mat::getStdAllocator()->deallocate(data); }
};

cv::MatAllocator* frame_mark() {
  static auto* const kMark = new FrameMark;
  return kMark;
}

}  // namespace

cv::Mat new_frame(const Shape& shape) {
  // One more page is what aligning may skip.
  const auto pages = static_cast<int>(cv::divUp(padded_bytes(shape), kPageBytes) + 1);
  const cv::Mat memory(pages, kPageBytes, CV_8U);
  cv::Mat frame = frame_in(cv::alignPtr(memory.data, kPageBytes), shape);
  frame.u = memory.u;
  frame.addref();
  return frame;
}

cv::Mat frame_in(void* pages, const Shape& shape) {
  cv::Mat frame(shape.size(), shape.cv_type(), pages, row_pitch(shape));
  frame.allocator = frame_mark();
  return frame;
}

bool is_frame(const cv::Mat& image) {
  if (image.allocator != frame_mark() || image.empty()) return false;
  // One that was created again keeps the mark, and has memory that ends with its last pixel.
  if (image.u != nullptr && image.u->data + image.u->size == image.datalimit) return false;
  cv::Size whole;
  cv::Point corner;
  image.locateROI(whole, corner);
  return whole.width == image.cols;
}

cv::Mat bare_rows(const cv::Mat& image, cv::Range rows) {
  cv::Mat bare(rows.size(), image.cols, image.type(), const_cast<uchar*>(image.ptr(rows.start)), image.step);
  if (is_frame(image)) bare.allocator = frame_mark();
  return bare;
}

std::size_t bytes_as_on_device(const cv::Mat& image) {
  const std::size_t pitch = round_up(image.cols, kRowPadding) * image.elemSize();
  return image.step == pitch && (image.cols % kRowPadding == 0 || is_frame(image)) ? pitch * image.rows : 0;
}

}  // namespace cvocl::ocl
