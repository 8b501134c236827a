#pragma once

// Images with ChannelOrder::independent. A built-in filter runs on each channel as on a gray image, and an
// image of one channel meets one of several by repeating. A user's kernel sees all channels at once.

#include <span>
#include <string>

#include "graph/graph.hpp"

namespace cvocl {

/// The output's shape and the columns of a node on such images, in a stage that cannot run. Throws UsageError
/// for a filter that makes colour.
Stage outline_of_planes(const Node& node, std::span<const Shape> shapes);

/// Replaces those nodes by ones that split the images, filter each plane, and interleave the results.
void split_into_planes(Graph& graph);

/// "mean" for "mean_0", and any other name as it is.
std::string without_plane(const std::string& column);

}  // namespace cvocl
