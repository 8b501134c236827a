#pragma once

#include <opencv2/core/mat.hpp>
#include <string_view>

namespace cvocl {

/// The square matrix in "1/2/1/2/4/2/1/2/1", divided by its sum unless that is 0. Throws UsageError.
cv::Mat1f parse_matrix(std::string_view text);

}  // namespace cvocl
