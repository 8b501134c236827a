#pragma once

// libjpeg on bytes in memory, with no metadata: the measure for the device's codec.

#include <opencv2/core/mat.hpp>
#include <span>
#include <string>

namespace cvocl {

/// As write_still codes 8-bit gray or RGB pixels.
std::string encode_jpeg(const cv::Mat& pixels, int quality);

/// The pixels of a gray or three-channel file, as they are stored. Empty if libjpeg finds any fault.
cv::Mat decode_jpeg(std::span<const unsigned char> file);

/// The same into `pixels`, which have the file's shape. False for a fault, which is patched or else leaves
/// black.
bool decode_jpeg(std::span<const unsigned char> file, cv::Mat& pixels);

}  // namespace cvocl
