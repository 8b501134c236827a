#pragma once

// How a pass is cut into work-groups, and what each holds in local memory.

#include "core/padding.hpp"
#include "plan/plan.hpp"

namespace cvocl {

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
