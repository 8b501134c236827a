#pragma once

// Device memory of the calling thread's device. Failures are thrown as DeviceError.

#include <opencv2/core.hpp>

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

/// Blocking transfers between an image and a buffer whose rows are `pitch` bytes apart. `staging` speeds up
/// small images with padded rows; it is allocated here, and kept by the caller.
void write_rows(const cv::Mat& image, const cv::UMat& buffer, std::size_t pitch, cv::UMat* staging = nullptr);
void read_rows(const cv::UMat& buffer, std::size_t pitch, cv::Mat& image, cv::UMat* staging = nullptr);

/// Queues the zeroing of the first `bytes`, a multiple of four.
void clear(cl_mem buffer, std::size_t bytes);

}  // namespace cvocl::ocl
