#pragma once

// What OpenCV 4 and 5 do in different ways.

#include <opencv2/imgproc.hpp>
#if CV_VERSION_MAJOR >= 5
// The matrices of warps, and moments.
#include <opencv2/geometry/2d.hpp>
#endif

namespace cvocl {

/// Whether cv::remap takes NaN and infinity for places outside the image.
constexpr bool kRemapFillsNonfinite = CV_VERSION_MAJOR < 5;

}  // namespace cvocl
