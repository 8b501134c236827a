#pragma once

#include <opencv2/core/mat.hpp>
#include <string_view>

#include "ocl/device.hpp"
#include "runtime/executor.hpp"

namespace cvocl::test {

/// The device that CVOCL_DEVICE names, or the default one, bound to the main thread. With none this throws,
/// so kernel tests fail rather than skip.
ocl::Device& device();

cv::Mat apply(std::string_view chain, const cv::Mat& input, Backend backend, const PlanOptions& options = {},
              ChannelOrder order = ChannelOrder::rgb);

}  // namespace cvocl::test
