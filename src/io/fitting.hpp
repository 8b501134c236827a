#pragma once

#include "io/libvips.hpp"

namespace cvocl {

/// An image that `format` can hold, with a warning for each thing that is lost on the way. The pages are
/// continuous and of one shape, and must outlive the result.
vips::VImage fit_to_format(std::span<const cv::Mat> pages, const Metadata& metadata,
                           const StillFormat& format, const WriteOptions& options, Warnings& warnings);

}  // namespace cvocl
