#pragma once

// A user's code, bound to its values and to the shape of its input.

#include <variant>
#include <vector>

#include "core/stage.hpp"
#include "filters/user/annotations.hpp"
#include "filters/user/isolation.hpp"

namespace cvocl::user {

/// All that is known of a user's file before it meets an image.
struct Kernel {
  /// For `explain`: the file's name without its folder.
  std::string name;
  KernelText text;
  Entry entry;
  Annotations annotations;
  /// For color and pixel.
  IsolatedCode isolated;
};

/// The value of an image parameter.
struct Picture {
  std::string name;
  Shape shape;
};

/// One for each of the entry's own parameters: a number, a vector or a picture.
using Values = std::vector<std::variant<Argument, Picture>>;

/// See OperandAccess::checkable for `pictures_in_strips`.
Stage function_stage(const Kernel& kernel, const Values& values, const Shape& input,
                     bool pictures_in_strips = false);
Stage raw_stage(const Kernel& kernel, const Values& values, const Shape& input);

}  // namespace cvocl::user
