#pragma once

#include <functional>
#include <opencv2/core/mat.hpp>
#include <vector>

namespace cvocl::ocl {

/// Runs `work`, and tells whether the host read or wrote the pixels of any of `images` meanwhile. That is how
/// OpenCV's silent fallback to the CPU shows.
bool host_touches(const std::vector<cv::UMat>& images, const std::function<void()>& work);

}  // namespace cvocl::ocl
