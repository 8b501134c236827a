#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/stage.hpp"

namespace cvocl {

namespace ocl {
struct DeviceInfo;
}

Target target_of(const ocl::DeviceInfo& device);

/// Tilings that replace the kernels' defaults, by Pass::tuning_key.
using Tuning = std::map<std::string, Tiling>;

struct PlanOptions {
  /// Whether point filters join the launches of neighbouring stages.
  bool fuse = true;
  Tuning tuning;
};

/// A point step in its place in a pass.
struct FusedPoint {
  PointStep step;
  Shape input;
  /// The index of its stage, which owns its scratch slots.
  int stage = 0;
  /// The image behind its Kept argument.
  std::optional<int> kept_image;
};

/// One launch: `point* kernel point*`.
struct Pass {
  std::vector<FusedPoint> before;
  KernelStep kernel;
  Shape kernel_input;
  int stage = 0;
  std::vector<FusedPoint> after;

  /// Indices into Plan::images.
  std::optional<int> source;
  std::optional<int> destination;

  std::string tuning_key;
  Tiling tiling;
  /// The samples across that one work-item covers.
  int item_samples = 1;
  /// The work-items to launch: whole groups.
  cv::Size grid;
};

struct Plan {
  Target target;
  /// The first is the input.
  std::vector<Shape> images;
  int output = 0;
  std::vector<Pass> passes;
};

/// Groups the stages' steps into launches. Needs no device.
Plan make_plan(std::span<const Stage> stages, const Target& target, const PlanOptions& options = {});

/// "gray + gaussian + threshold"
std::string to_string(const Pass& pass);

}  // namespace cvocl
