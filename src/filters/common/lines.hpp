#pragma once

// The kernels of kernels/lines/, which CPU devices run in place of a filter's tiled ones.

#include "core/step.hpp"

namespace cvocl {

/// A kernel on kernels/lib/lines.cl.
struct LineKernel {
  /// In kernels/lines/, which also gives the step its name.
  std::string file;
  std::optional<Shape> output;
  /// The pixels that it reads on each side of an output.
  cv::Size reach;
  /// The private memory that each column of a block takes in all its lines.
  int column_bytes = 0;
  Defines defines;
  std::vector<Argument> arguments;
  /// What its file builds on, apart from the library.
  std::vector<Source> helpers;
};

/// Its blocks are as wide as keeps their lines in a core's own cache.
KernelStep line_step(LineKernel kernel);

/// `kernel` on a device that takes such kernels, unless its lines are too large for a thread's stack. `tiled`
/// are kernels too, and run otherwise.
Step lines_or(LineKernel kernel, const Steps& tiled);

/// Likewise for several.
Step lines_or(std::function<std::vector<KernelStep>()> lines, const Steps& tiled);

}  // namespace cvocl
