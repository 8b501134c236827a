#include "ocl/memory.hpp"

#include <array>

#include "ocl/frames.hpp"
#include "ocl/rows.hpp"

namespace cvocl::ocl {
namespace {

using Triple = std::array<std::size_t, 3>;
constexpr Triple kOrigin{};

template <class T>
T value_of(cl_mem buffer, cl_mem_info what) {
  T value{};
  check(clGetMemObjectInfo(buffer, what, sizeof value, static_cast<void*>(&value), nullptr),
        "describe a buffer");
  return value;
}

std::size_t row_bytes(const cv::Mat& image) {
  return image.cols * image.elemSize();
}

std::size_t packed_bytes(const cv::Mat& image) {
  return row_bytes(image) * image.rows;
}

Triple region_of(const cv::Mat& image) {
  return {row_bytes(image), std::size_t(image.rows), 1};
}

/// One run of bytes is what drivers move fastest.
bool is_one_run(const cv::Mat& image, std::size_t pitch) {
  return (image.isContinuous() && row_bytes(image) == pitch) || (is_frame(image) && image.step == pitch);
}

std::size_t run_bytes(const cv::Mat& image) {
  return is_frame(image) ? image.step * image.rows : packed_bytes(image);
}

/// Up to here a transfer's fixed costs outweigh its bytes. On NVIDIA's driver a blocking transfer of one run
/// has the least, so the device pads and unpads the rows.
constexpr std::size_t kLargestSmallImage = std::size_t{1} << 20;

bool is_small(const cv::Mat& image) {
  return (image.isContinuous() || is_frame(image)) && packed_bytes(image) <= kLargestSmallImage;
}

Rows packed_rows(const cv::Mat& image, cv::UMat& packed) {
  if (packed.total() < packed_bytes(image)) packed = allocate(packed_bytes(image));
  return {buffer_of(packed), row_bytes(image)};
}

void write_run(const cv::Mat& image, cl_mem buffer, bool wait) {
  check(clEnqueueWriteBuffer(current_queue(), buffer, wait ? CL_TRUE : CL_FALSE, 0, run_bytes(image),
                             image.data, 0, nullptr, nullptr),
        "upload the image");
}

void read_run(cl_mem buffer, cv::Mat& image, bool wait) {
  check(clEnqueueReadBuffer(current_queue(), buffer, wait ? CL_TRUE : CL_FALSE, 0, run_bytes(image),
                            image.data, 0, nullptr, nullptr),
        "download the image");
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
  cv::UMat table = allocate(packed_bytes(values));
  write_run(values.isContinuous() && !is_frame(values) ? values : values.clone(), buffer_of(table), true);
  return table;
}

cl_mem buffer_of(const cv::UMat& memory, cv::AccessFlag access) {
  auto* buffer = static_cast<cl_mem>(memory.handle(access));
  // OpenCV answers a failed allocation with host memory.
  if (buffer == nullptr) {
    throw DeviceError(
        "the device is out of memory; use a smaller image, or the program's --max-device-memory");
  }
  return buffer;
}

bool has_own_memory(cl_mem buffer) {
  return (value_of<cl_mem_flags>(buffer, CL_MEM_FLAGS) & CL_MEM_USE_HOST_PTR) == 0 &&
         value_of<void*>(buffer, CL_MEM_ASSOCIATED_MEMOBJECT) == nullptr;
}

cl_context context_of(cl_mem buffer) {
  return static_cast<cl_context>(value_of<void*>(buffer, CL_MEM_CONTEXT));
}

// Large transfers wait with clFinish. With blocking reads, transfers on NVIDIA's other queues do not overlap:
// a stream of 4K frames on an H200 ran at 1,000 frames a second, against 1,900.
void write_rows(const cv::Mat& image, cl_mem buffer, std::size_t pitch, cv::UMat* packed) {
  if (is_one_run(image, pitch)) {
    write_run(image, buffer, is_small(image));
  } else if (is_small(image) && !is_frame(image) && packed != nullptr) {
    const Rows rows = packed_rows(image, *packed);
    write_run(image, rows.buffer, true);
    copy_rows(rows, {buffer, pitch}, row_bytes(image), image.rows);
  } else {
    check(clEnqueueWriteBufferRect(current_queue(), buffer, CL_FALSE, kOrigin.data(), kOrigin.data(),
                                   region_of(image).data(), pitch, 0, image.step, 0, image.data, 0, nullptr,
                                   nullptr),
          "upload the image");
  }
  check(clFinish(current_queue()), "upload the image");
}

void read_rows(cl_mem buffer, std::size_t pitch, cv::Mat& image, cv::UMat* packed) {
  if (is_one_run(image, pitch)) {
    read_run(buffer, image, is_small(image));
  } else if (is_small(image) && !is_frame(image) && packed != nullptr) {
    const Rows rows = packed_rows(image, *packed);
    copy_rows({buffer, pitch}, rows, row_bytes(image), image.rows);
    read_run(rows.buffer, image, true);
  } else {
    check(clEnqueueReadBufferRect(current_queue(), buffer, CL_FALSE, kOrigin.data(), kOrigin.data(),
                                  region_of(image).data(), pitch, 0, image.step, 0, image.data, 0, nullptr,
                                  nullptr),
          "download the image");
  }
  check(clFinish(current_queue()), "download the image");
}

std::vector<unsigned char> read_bytes(cl_mem buffer, std::size_t bytes) {
  std::vector<unsigned char> result(bytes);
  check(clEnqueueReadBuffer(current_queue(), buffer, CL_TRUE, 0, bytes, result.data(), 0, nullptr, nullptr),
        "download a measurement");
  return result;
}

void clear(cl_mem buffer, std::size_t bytes) {
  const cl_uint zero = 0;
  check(clEnqueueFillBuffer(current_queue(), buffer, &zero, sizeof zero, 0, bytes, 0, nullptr, nullptr),
        "clear an image");
}

}  // namespace cvocl::ocl
