#pragma once

#include <cstddef>

namespace cvocl {

/// What planning needs to know of a device. The defaults are a GPU with OpenCL 1.2's least local memory.
struct Target {
  /// A CPU wants real vectors; a GPU wants many scalar work-items.
  bool cpu = false;
  std::size_t local_memory = 32768;
  std::size_t max_group_size = 256;
  /// Whether it takes the kernels of kernels/lib/lines.cl: a CPU that gives one work-item a whole vector
  /// unit.
  bool by_lines = false;
  int cores = 1;
};

}  // namespace cvocl
