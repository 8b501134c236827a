#pragma once

#include <opencv2/core/mat.hpp>
#include <string_view>

#include "ocl/device.hpp"
#include "runtime/graph_executor.hpp"

namespace cvocl::test {

/// The device that CVOCL_DEVICE names, or the default one, bound to the main thread. With none this throws,
/// so kernel tests fail rather than skip.
ocl::Device& device();

cv::Mat apply(std::string_view chain, const cv::Mat& input, Backend backend, const PlanOptions& options = {},
              ChannelOrder order = ChannelOrder::rgb);

cv::Mat apply(Graph graph, const cv::Mat& input, Backend backend, const PlanOptions& options = {});

struct Outputs {
  /// Those of `save` in order, and then the results.
  std::vector<cv::Mat> images;
  std::vector<Row> rows;
  Execution execution;
};

/// A first frame with all that comes of it, in strips if the limits demand them.
Outputs run_graph(const ParsedChain& chain, const cv::Mat& input, Backend backend,
                  const MemoryLimits& limits = {}, const std::vector<Port>& pictures = {},
                  ChannelOrder order = ChannelOrder::rgb);
std::vector<Row> measure(std::string_view chain, const cv::Mat& input, Backend backend,
                         const MemoryLimits& limits = {}, ChannelOrder order = ChannelOrder::rgb);

}  // namespace cvocl::test
