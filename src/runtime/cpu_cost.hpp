#pragma once

#include "graph/graph.hpp"

namespace cvocl {

/// What filtering one frame should take, in seconds.
struct CpuCost {
  /// OpenCV's work, summed over the cores.
  double work = 0;
  /// The part of it that OpenCV does on one thread.
  double serial_work = 0;
  /// The tuned kernels' work on a CPU OpenCL device, which all the cores share.
  double opencl_work = 0;
  /// Mapping the memory of intermediate images, which only a worker's first frame waits for.
  double paging = 0;
};

/// Times each stage on a small picture, since a table of costs would fit neither every processor nor every
/// parameter. It takes a few milliseconds. The graph must run on the CPU.
CpuCost estimate_cpu_cost(const Graph& graph);

}  // namespace cvocl
