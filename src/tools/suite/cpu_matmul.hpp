#pragma once

#include <opencv2/core/mat.hpp>

namespace cvocl::tools {

/// `product = a b` on all cores, for square float matrices whose side is a multiple of 128. It stands in for
/// cv::gemm, which on most distributions calls the unoptimised reference BLAS and would flatter any device.
void multiply_on_cpu(const cv::Mat& a, const cv::Mat& b, cv::Mat& product);

}  // namespace cvocl::tools
