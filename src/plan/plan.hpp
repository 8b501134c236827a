#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graph/graph.hpp"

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

/// The images that Pixel and Rows arguments name, as indices into Plan::images.
using NamedImages = std::map<std::string, int>;

/// A point step in its place in a pass.
struct FusedPoint {
  PointStep step;
  Shape input;
  /// The index of its node, which owns its scratch slots.
  int node = 0;
  NamedImages images;
};

/// One launch: `point* kernel point*`.
struct Pass {
  std::vector<FusedPoint> before;
  KernelStep kernel;
  Shape kernel_input;
  int node = 0;
  NamedImages images;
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
  /// The graph's inputs come first.
  std::vector<Shape> images;
  int input_count = 0;
  /// The image of each of the graph's outputs.
  std::vector<int> outputs;
  std::vector<Pass> passes;
};

/// Groups the nodes' steps into launches. Needs no device.
Plan make_plan(const Graph& graph, const Target& target, const PlanOptions& options = {});

/// "gray + gaussian + threshold"
std::string to_string(const Pass& pass);

}  // namespace cvocl
