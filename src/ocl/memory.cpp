#include "ocl/memory.hpp"

#include <array>
#include <vector>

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

/// A rectangular transfer costs NVIDIA's driver about 100 us more, in which the host can repack this much.
constexpr std::size_t kLargestRepack = std::size_t{1} << 20;

/// Host memory laid out like the device's, or nothing where repacking `image` would not pay.
cv::Mat padded_twin(const cv::Mat& image, std::size_t pitch) {
  if (is_one_run(image, pitch) || pitch * image.rows > kLargestRepack) return {};
  thread_local std::vector<uchar> memory(kLargestRepack);
  return {image.size(), image.type(), memory.data(), pitch};
}

}  // namespace

cv::UMat allocate(std::size_t bytes) {
  // A UMat's sides are ints, and a buffer may be larger than one holds.
  constexpr int kRowBytes = 4096;
  const auto rows = static_cast<int>((bytes + kRowBytes - 1) / kRowBytes);
  return reporting_failure(
      [&] { return cv::UMat(rows, kRowBytes, CV_8U, cv::USAGE_ALLOCATE_DEVICE_MEMORY); });
}

cv::UMat upload_table(const cv::Mat& values) {
  const cv::Mat packed = values.isContinuous() ? values : values.clone();
  const std::size_t bytes = packed.total() * packed.elemSize();
  cv::UMat table = allocate(bytes);
  check(clEnqueueWriteBuffer(current_queue(), buffer_of(table), CL_TRUE, 0, bytes, packed.data, 0, nullptr,
                             nullptr),
        "upload a table");
  return table;
}

cl_mem buffer_of(const cv::UMat& memory) {
  auto* buffer = static_cast<cl_mem>(memory.handle(cv::ACCESS_READ));
  // OpenCV answers a failed allocation with host memory.
  if (buffer == nullptr) throw DeviceError("the device is out of memory; try --max-device-memory");
  return buffer;
}

// These wait with clFinish. With blocking reads, transfers on NVIDIA's other queues do not overlap: a stream
// of 4K frames on an H200 ran at 1,000 frames a second, against 1,900.
void write_rows(const cv::Mat& image, const cv::UMat& buffer, std::size_t pitch) {
  cv::Mat twin = padded_twin(image, pitch);
  if (!twin.empty()) image.copyTo(twin);
  check(is_one_run(image, pitch) || !twin.empty()
            ? clEnqueueWriteBuffer(current_queue(), buffer_of(buffer), CL_FALSE, 0, pitch * image.rows,
                                   twin.empty() ? image.data : twin.data, 0, nullptr, nullptr)
            : clEnqueueWriteBufferRect(current_queue(), buffer_of(buffer), CL_FALSE, kOrigin.data(),
                                       kOrigin.data(), region_of(image).data(), pitch, 0, image.step, 0,
                                       image.data, 0, nullptr, nullptr),
        "upload the image");
  check(clFinish(current_queue()), "upload the image");
}

void read_rows(const cv::UMat& buffer, std::size_t pitch, cv::Mat& image) {
  const cv::Mat twin = padded_twin(image, pitch);
  check(is_one_run(image, pitch) || !twin.empty()
            ? clEnqueueReadBuffer(current_queue(), buffer_of(buffer), CL_FALSE, 0, pitch * image.rows,
                                  twin.empty() ? image.data : twin.data, 0, nullptr, nullptr)
            : clEnqueueReadBufferRect(current_queue(), buffer_of(buffer), CL_FALSE, kOrigin.data(),
                                      kOrigin.data(), region_of(image).data(), pitch, 0, image.step, 0,
                                      image.data, 0, nullptr, nullptr),
        "download the image");
  check(clFinish(current_queue()), "download the image");
  if (!twin.empty()) twin.copyTo(image);
}

}  // namespace cvocl::ocl
