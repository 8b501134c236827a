#pragma once

// libjpeg on bytes in memory, with no metadata: the measure for the device's codec.

#include <opencv2/core/mat.hpp>
#include <span>
#include <string>

namespace cvocl {

/// As write_still codes 8-bit gray or RGB pixels.
std::string encode_jpeg(const cv::Mat& pixels, int quality);

/// The pixels of a gray or three-channel file, as they are stored. Empty if libjpeg finds any fault.
/// They lie in `into` if it has their shape.
cv::Mat decode_jpeg(std::span<const unsigned char> file, cv::Mat into = {});

}  // namespace cvocl
