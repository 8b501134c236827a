#include "ocl/memory.hpp"

#include <array>

namespace cvocl::ocl {
namespace {

using Triple = std::array<std::size_t, 3>;
constexpr Triple kOrigin{};

Triple region_of(const cv::Mat& image) {
  return {image.cols * image.elemSize(), std::size_t(image.rows), 1};
}

/// One run of bytes is what drivers move fastest.
bool is_one_run(const cv::Mat& image, std::size_t pitch) {
  return image.isContinuous() && region_of(image)[0] == pitch;
}

/// Up to here a transfer's fixed costs outweigh its bytes. On NVIDIA's driver a blocking transfer of one run
/// has the least, so the device pads and unpads the rows.
constexpr std::size_t kLargestSmallImage = std::size_t{1} << 20;

bool is_small(const cv::Mat& image) {
  return image.isContinuous() && image.total() * image.elemSize() <= kLargestSmallImage;
}

void copy_rows(const cv::UMat& from, std::size_t from_pitch, const cv::UMat& to, std::size_t to_pitch,
               const cv::Mat& like) {
  check(
      clEnqueueCopyBufferRect(current_queue(), buffer_of(from), buffer_of(to), kOrigin.data(), kOrigin.data(),
                              region_of(like).data(), from_pitch, 0, to_pitch, 0, 0, nullptr, nullptr),
      "copy the image");
}

}  // namespace

cv::UMat allocate(std::size_t bytes) {
  // A UMat's sides are ints, and a buffer may be larger than one holds.
  constexpr int kRowBytes = 4096;
  const auto rows = static_cast<int>((bytes + kRowBytes - 1) / kRowBytes);
  return reporting_failure(
      [&] { return cv::UMat(rows, kRowBytes, CV_8U, cv::USAGE_ALLOCATE_DEVICE_MEMORY); });
}

cv::UMat upload_packed(const cv::Mat& values) {
  const cv::Mat packed = values.isContinuous() ? values : values.clone();
  const std::size_t bytes = packed.total() * packed.elemSize();
  cv::UMat table = allocate(bytes);
  check(clEnqueueWriteBuffer(current_queue(), buffer_of(table), CL_TRUE, 0, bytes, packed.data, 0, nullptr,
                             nullptr),
        "upload data");
  return table;
}

cl_mem buffer_of(const cv::UMat& memory) {
  auto* buffer = static_cast<cl_mem>(memory.handle(cv::ACCESS_READ));
  // OpenCV answers a failed allocation with host memory.
  if (buffer == nullptr) throw DeviceError("the device is out of memory; try --max-device-memory");
  return buffer;
}

// Large transfers wait with clFinish. With blocking reads, transfers on NVIDIA's other queues do not overlap:
// a stream of 4K frames on an H200 ran at 1,000 frames a second, against 1,900.
void write_rows(const cv::Mat& image, const cv::UMat& buffer, std::size_t pitch) {
  cv::UMat packed;
  if (is_one_run(image, pitch)) {
    check(clEnqueueWriteBuffer(current_queue(), buffer_of(buffer), is_small(image) ? CL_TRUE : CL_FALSE, 0,
                               pitch * image.rows, image.data, 0, nullptr, nullptr),
          "upload the image");
  } else if (is_small(image)) {
    packed = upload_packed(image);
    copy_rows(packed, region_of(image)[0], buffer, pitch, image);
  } else {
    check(clEnqueueWriteBufferRect(current_queue(), buffer_of(buffer), CL_FALSE, kOrigin.data(),
                                   kOrigin.data(), region_of(image).data(), pitch, 0, image.step, 0,
                                   image.data, 0, nullptr, nullptr),
          "upload the image");
  }
  check(clFinish(current_queue()), "upload the image");
}

void read_rows(const cv::UMat& buffer, std::size_t pitch, cv::Mat& image) {
  const std::size_t row_bytes = region_of(image)[0];
  if (is_one_run(image, pitch)) {
    check(clEnqueueReadBuffer(current_queue(), buffer_of(buffer), is_small(image) ? CL_TRUE : CL_FALSE, 0,
                              pitch * image.rows, image.data, 0, nullptr, nullptr),
          "download the image");
  } else if (is_small(image)) {
    const cv::UMat packed = allocate(row_bytes * image.rows);
    copy_rows(buffer, pitch, packed, row_bytes, image);
    return read_rows(packed, row_bytes, image);
  } else {
    check(clEnqueueReadBufferRect(current_queue(), buffer_of(buffer), CL_FALSE, kOrigin.data(),
                                  kOrigin.data(), region_of(image).data(), pitch, 0, image.step, 0,
                                  image.data, 0, nullptr, nullptr),
          "download the image");
  }
  check(clFinish(current_queue()), "download the image");
}

}  // namespace cvocl::ocl
