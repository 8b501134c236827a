#pragma once

// The stages of Sobel's derivatives and their relatives.

#include "core/filter.hpp"

namespace cvocl {

/// `size` is OpenCV's: 1 for no smoothing, or cv::FILTER_SCHARR. `combine` is a macro of derivative.cl, or
/// empty.
Stage derivative_stage(const Shape& gray, int dx, int dy, int size, const std::string& combine,
                       OpenCvCall call);

Stage gradient_stage(const Args& args, const Shape& input, int size);

std::vector<Param> order_params(int highest);

}  // namespace cvocl
