#pragma once

// What the blurs and the filters that build on them share.

#include "core/stage.hpp"

namespace cvocl {

/// The window that OpenCV derives from a sigma. Left to derive it, OpenCV would not use the device.
int gaussian_size(double sigma, const Shape& input);

/// Where alpha weighs the colours, the sums are floats on every backend.
Tolerance blur_tolerance(const Shape& input);

Stage gaussian_stage(const Shape& input, int size, double sigma, Depth output);

}  // namespace cvocl
