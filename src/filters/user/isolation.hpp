#pragma once

// Several users' files may share a program with each other and with kernels/lib. Each comes first in it,
// where none of the library's names exist yet, and its own names and macros end with it.

#include <string>

#include "core/source.hpp"
#include "filters/user/declarations.hpp"

namespace cvocl::user {

struct IsolatedCode {
  Source source;
  /// What follows each of the file's names in the rest of the program.
  std::string suffix;
  /// False if some of its names could not be hidden, so that it must not meet another user's file.
  bool fusable = true;
};

/// Unless the file speaks of `double`, its literals become floats, so that `p * 0.5` compiles and is fast.
IsolatedCode isolate(const KernelText& text, const Declarations& declarations);

}  // namespace cvocl::user
