#pragma once

#include <string>
#include <string_view>

namespace cvocl {

/// A piece of OpenCL C, and the file name that compiler messages give for it.
struct Source {
  std::string name;
  std::string text;
};

/// A file of the kernels folder, as embedded at build time: `kernel_file("colour/gray.cl")`.
Source kernel_file(std::string_view name);

}  // namespace cvocl
