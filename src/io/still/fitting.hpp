#pragma once

#include "io/still/libvips.hpp"

namespace cvocl {

/// Mat::isContinuous() is false for every image of 2^31 samples or more.
inline bool has_no_gaps(const cv::Mat& pixels) {
  return pixels.step[0] == pixels.cols * pixels.elemSize();
}

/// An image that `format` can hold, with a warning for each thing that is lost on the way. The pages have
/// no gaps and one shape, and must outlive the result.
vips::VImage fit_to_format(std::span<const cv::Mat> pages, const Metadata& metadata,
                           const StillFormat& format, const WriteOptions& options, Warnings& warnings);

}  // namespace cvocl
