#pragma once

#include <string>
#include <vector>

#include "plan/plan.hpp"

namespace cvocl {

/// An argument of one of a pass's steps, as a parameter of the pass's kernel.
struct Parameter {
  const Argument* argument;
  /// Unique in the pass.
  std::string name;
  int stage;
  std::optional<int> kept_image;
};

/// The name in the generated program of the point at `index`, counting `before` and then `after`.
std::string point_name(std::size_t index);

/// What follows the fixed parameters of kernels/lib/base.cl, in order. The source generator and the launcher
/// both walk this list. A Kept argument takes two places: the buffer and its row pitch.
std::vector<Parameter> parameters_of(const Pass& pass);

}  // namespace cvocl
