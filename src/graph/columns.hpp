#pragma once

#include <string>
#include <vector>

#include "graph/chain.hpp"

namespace cvocl {

struct PossibleColumns {
  /// For gray and for colour images.
  std::vector<std::string> names;
  bool of_objects = false;
};

/// What a step may measure, before any image is known. Throws UsageError for a measure with wrong values.
PossibleColumns possible_columns(const Link& link);

/// "mean" for "mean_r", and any other name as it is.
std::string without_channel(const std::string& column);

}  // namespace cvocl
