#pragma once

#include <optional>

#include "ocl/device.hpp"
#include "ocl/launch.hpp"
#include "tools/suite/cuda_peer.hpp"

namespace cvocl::tools {

/// Of the largest element. Sums in another order differ by about 2e-6 at 4096x4096; TF32 would by 3e-4.
constexpr double kMatmulTolerance = 2e-5;

struct MatmulResult {
  struct OnDevice {
    Timing compute;
    Timing by_events;
    /// The largest difference from the CPU's product, as a share of that product's largest element.
    double error = 0;
  };

  int side = 0;
  Timing cpu;
  OnDevice opencl;
  /// Both factors to the device, the product back, and those two with the computing.
  Timing push;
  Timing pull;
  Timing total;
  std::optional<OnDevice> cublas;

  [[nodiscard]] double gflops(const Timing& time) const {
    return 2.0 * side * side * side / time.median / 1e6;
  }
  [[nodiscard]] bool agrees() const { return opencl.error <= kMatmulTolerance; }
};

/// The kernel that suits `device`. Its arguments, still to be added, are both factors, the product and
/// `side`.
ocl::Launch matmul_launch(ocl::Device& device, int side);

/// A single-precision product of square matrices; `side` is a multiple of 128. The calling thread must be
/// bound to `device`. `cuda` may be null.
MatmulResult measure_matmul(ocl::Device& device, int side, const CudaPeer* cuda);

}  // namespace cvocl::tools
