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
  int node;
  /// Behind a Pixel or Rows argument.
  std::optional<int> image;
};

/// The image that a Pixel or Rows argument names.
std::optional<int> image_of(const Argument& argument, const NamedImages& images);

/// The name in the generated program of the point at `index`, counting `before` and then `after`.
std::string point_name(std::size_t index);

/// What follows the fixed parameters of kernels/lib/base.cl, in order. The source generator and the launcher
/// both walk this list. An image takes two places: the buffer and its row pitch.
std::vector<Parameter> parameters_of(const Pass& pass);

}  // namespace cvocl
