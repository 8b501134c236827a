#pragma once

#include "core/shape.hpp"

namespace cvocl {

/// Device rows are padded to this many pixels, so that every work-item loads and stores whole aligned runs.
constexpr int kRowPadding = 32;

constexpr int divide_up(int value, int divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr int round_up(int value, int multiple) {
  return divide_up(value, multiple) * multiple;
}

/// The bytes from one device row to the next.
inline std::size_t row_pitch(const Shape& shape) {
  return std::size_t(round_up(shape.width, kRowPadding)) * shape.pixel_bytes();
}

/// What an image takes on the device.
inline std::size_t padded_bytes(const Shape& shape) {
  return row_pitch(shape) * shape.height;
}

}  // namespace cvocl
