#pragma once

// How images lie in device memory and in a work-group's local memory.

#include "engine/plan.hpp"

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

/// The local-memory copy of a work-group's part of the image, with its surroundings. See kernels/lib/tile.cl.
struct TileLayout {
  /// The samples that are loaded at a time: 16 bytes, or a run of whole pixels when points must be applied.
  int unit = 0;
  /// The samples kept to either side.
  int margin = 0;
  int units_across = 0;
  int rows = 0;
  std::size_t bytes = 0;
};

/// All zero for a pass with no tile.
TileLayout tile_layout(const Pass& pass);

/// Sets the pass's tiling and grid: its default or tuned tiling, shrunk until it fits the target.
void lay_out(Pass& pass, const Target& target, const Tuning& tuning);

}  // namespace cvocl
