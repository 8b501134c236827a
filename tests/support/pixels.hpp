#pragma once

#include <gtest/gtest.h>

#include <opencv2/core/mat.hpp>

#include "core/stage.hpp"

namespace cvocl::test {

/// On failure it names the first sample that is too far off.
testing::AssertionResult same_pixels(const cv::Mat& actual, const cv::Mat& expected,
                                     const Tolerance& tolerance = {});

}  // namespace cvocl::test
