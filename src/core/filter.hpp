#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/param.hpp"
#include "core/stage.hpp"

namespace cvocl {

/// The one declaration of a filter. Help, lists, the docs' table and the parity tests all come from it.
struct Filter {
  std::string name;
  std::string family;
  /// One sentence.
  std::string help;
  /// In the order that bare values fill them.
  std::vector<Param> params;
  /// Whole stages, as in "blur:size=5". Between them they reach each of the filter's kernels.
  std::vector<std::string> examples;
  /// Throws UsageError for arguments that contradict each other or do not fit the image.
  std::function<Stage(const Args& args, const Shape& input)> bind;
};

}  // namespace cvocl
