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

cl_mem buffer_of(const cv::UMat& memory);

/// Blocking transfers between an image and a buffer whose rows are `pitch` bytes apart.
void write_rows(const cv::Mat& image, const cv::UMat& buffer, std::size_t pitch);
void read_rows(const cv::UMat& buffer, std::size_t pitch, cv::Mat& image);

}  // namespace cvocl::ocl
