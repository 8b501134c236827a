#pragma once

#include <opencv2/core/mat.hpp>
#include <string>

namespace cvocl {

/// An 8-bit image as a PNG in a data: URL, for pages that refer to no other file. Throws IoError.
std::string png_data_url(const cv::Mat& pixels);

}  // namespace cvocl
