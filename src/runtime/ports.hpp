#pragma once

// How images enter and leave a graph.

#include <cstdint>
#include <opencv2/core/mat.hpp>
#include <span>
#include <vector>

#include "graph/readings.hpp"

namespace cvocl {

namespace ocl {
class Staging;
}

/// An image in host memory or on the device. An output with neither, or with host memory of another shape, is
/// allocated.
struct Port {  // NOLINT(bugprone-exception-escape): cv::Mat's move does not throw, but does not say so.
  cv::Mat host;
  /// If not empty, it is the image. It belongs to the calling thread's context.
  cv::UMat device;
  /// For an output that only a later run reads: the executor keeps it where it works.
  bool stays = false;
  /// For an input: if not 0, the same number means the same pixels, which are then uploaded once.
  std::uint64_t version = 0;
  /// For ordinary host memory that is to travel through a pinned buffer.
  ocl::Staging* staging = nullptr;

  [[nodiscard]] bool on_device() const { return !device.empty(); }
  /// The pixels on the host, which may take a download.
  [[nodiscard]] cv::Mat pixels() const;
};

std::vector<Shape> shapes_of(std::span<const Port> ports, ChannelOrder order = ChannelOrder::rgb);

/// A version that no other input has had.
std::uint64_t new_version();

/// In the order of the graph's lists.
struct Ports {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  /// Filled by a run.
  Tallies tallies;
};

/// With the frame and the pictures in place, and with what is carried as it is before the first frame.
/// `pictures` has one for each of the wiring's.
Ports ports_for(const Graph& graph, const Port& frame, std::span<const Port> pictures = {});

/// Whether the bytes between the first and the last pixel of one image meet those of the other.
bool share_memory(const cv::Mat& one, const cv::Mat& other);

}  // namespace cvocl
