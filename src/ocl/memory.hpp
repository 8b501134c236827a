#pragma once

// Device memory of the calling thread's device. Failures are thrown as DeviceError.

#include <opencv2/core.hpp>
#include <vector>

#include "core/error.hpp"
#include "ocl/api.hpp"

namespace cvocl::ocl {

/// Runs `work`, and turns OpenCV's exceptions into DeviceError.
template <class Work>
auto reporting_failure(const Work& work) {
  try {
    return work();
  } catch (const cv::Exception& error) {
    throw DeviceError("OpenCV failed on the device: " + error.err);
  }
}

/// At least `bytes`, from OpenCV's buffer pool.
cv::UMat allocate(std::size_t bytes);

/// A new buffer that holds `values` with no gaps between rows.
cv::UMat upload_packed(const cv::Mat& values);

/// Brings the buffer up to date. With write access, OpenCV then takes its copy on the host for stale.
cl_mem buffer_of(const cv::UMat& memory, cv::AccessFlag access = cv::ACCESS_READ);

/// False for a buffer over host memory or over another buffer, which may be misaligned or overlap anything.
bool has_own_memory(cl_mem buffer);

cl_context context_of(cl_mem buffer);

/// Blocking transfers between an image and a buffer whose rows are `pitch` bytes apart. `packed` speeds up
/// small images with padded rows; it is allocated here, and kept by the caller.
void write_rows(const cv::Mat& image, cl_mem buffer, std::size_t pitch, cv::UMat* packed = nullptr);
void read_rows(cl_mem buffer, std::size_t pitch, cv::Mat& image, cv::UMat* packed = nullptr);

/// Waits for the first `bytes` of a buffer.
std::vector<unsigned char> read_bytes(cl_mem buffer, std::size_t bytes);

/// Queues the zeroing of the first `bytes`, a multiple of four.
void clear(cl_mem buffer, std::size_t bytes);

}  // namespace cvocl::ocl
