#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/shape.hpp"
#include "core/step.hpp"
#include "core/temporaries.hpp"

namespace cvocl {

/// How far the tuned result of one stage may lie from the CPU's, given the same input.
struct Tolerance {
  /// On the 0..255 scale, at every depth.
  double levels = 0;
  /// The share of samples that may differ by more, for filters that decide between distant values.
  double outlier_share = 0;

  static Tolerance exact() { return {}; }
  static Tolerance one_level() { return {1}; }
  /// Exact on 8-bit images. Deeper ones get room for float sums taken in another order.
  static Tolerance exact_at_8_bits(const Shape& shape) { return {shape.depth == Depth::u8 ? 0 : 1.0 / 64}; }
};

/// A stage in stock OpenCV. With Mats it is the cpu backend and the reference; with UMats, the umat backend.
using OpenCvCall = std::function<void(cv::InputArray src, cv::OutputArray dst, Temporaries& temporaries)>;

/// What timing a stage's OpenCV call on a small picture cannot show. The automatic choice of backend needs
/// it.
struct CpuTraits {
  /// OpenCV does not spread this call over the cores.
  bool one_thread = false;
  /// The tuned kernels' work on a CPU device over OpenCV's. With PoCL 3.1 on one AMD EPYC core, most filters
  /// took 1.2 to 3.5.
  double kernel_work_ratio = 2;
  /// Large intermediate images, whose memory the first call must wait for.
  std::size_t paged_bytes = 0;
  /// One core's time, for a stage whose arguments fit no smaller picture.
  std::optional<double> seconds;
};

/// A filter bound to its arguments and to the shape of its input.
struct Stage {
  /// The filter's name; bind_chain fills in this and `input`.
  std::string name;
  Shape input;
  Shape output;
  /// How many rows above and below an output row it reads. None if it is not local in that way.
  std::optional<int> halo;
  Tolerance tolerance;
  /// Empty for a stage that needs a device.
  OpenCvCall opencv;
  Steps steps;
  CpuTraits cpu;
};

}  // namespace cvocl
