#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/param.hpp"
#include "core/stage.hpp"

namespace cvocl {

/// The parameters that a window's pointer drives.
struct Gestures {
  /// (x, y) is the point shown in the picture's middle, with y growing downward, and the picture's height
  /// covers `span` of their units, divided by the `wheel` parameter if there is one.
  struct Drag {
    std::string x;
    std::string y;
    double span = 1;
  };
  std::optional<Drag> drag;
  /// A magnification, which the wheel multiplies.
  std::optional<std::string> wheel;
};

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
  /// For a user's kernel: its file and those that it includes.
  std::vector<std::string> source_files;
  Gestures gestures;
};

}  // namespace cvocl
