#pragma once

#include <opencv2/core/utility.hpp>

namespace cvocl::ocl {

/// Whether OpenCV was built with OpenCL. Loads no driver.
inline bool opencv_has_opencl() {
  return cv::getBuildInformation().find("\n  OpenCL:") != std::string::npos;
}

}  // namespace cvocl::ocl
