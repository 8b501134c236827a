#pragma once

// For thresholds that compare each pixel with its surroundings.

#include "core/stage.hpp"

namespace cvocl {

/// Keeps the luma, runs `window` on it, and ends with a point that compares the two.
Steps comparing_with_window(const Steps& window, PointStep compare);

}  // namespace cvocl
