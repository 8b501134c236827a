#include "support/device.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "graph/recipe.hpp"

namespace cvocl::test {
namespace {

/// Closes the device after the last test, since drivers may be gone by the time that statics are destroyed.
struct SharedDevice : testing::Environment {
  void TearDown() override {
    binding.reset();
    device.reset();
  }

  std::optional<ocl::Device> device;
  std::optional<ocl::Binding> binding;
};

auto* const kShared = static_cast<SharedDevice*>(testing::AddGlobalTestEnvironment(new SharedDevice));

}  // namespace

ocl::Device& device() {
  if (!kShared->device) {
    const char* request = std::getenv("CVOCL_DEVICE");
    ocl::DeviceInfo info = ocl::select_devices(request == nullptr ? "" : request).front();
    if (const char* type = std::getenv("CVOCL_TEST_KERNELS")) {
      info.type = type;
      info.vector_bytes = 16;
      info.compute_units = 3;
    }
    kShared->binding.emplace(kShared->device.emplace(std::move(info)));
  }
  return *kShared->device;
}

cv::Mat apply(std::string_view chain, const cv::Mat& input, Backend backend, const PlanOptions& options,
              ChannelOrder order) {
  return apply(bind_chain(parse_chain(chain), Shape::of(input, order)), input, backend, options);
}

cv::Mat apply(Graph graph, const cv::Mat& input, Backend backend, const PlanOptions& options) {
  return result_of(
      *make_executor(backend, std::move(graph), backend == Backend::cpu ? nullptr : &device(), options),
      input);
}

Outputs run_graph(const ParsedChain& chain, const cv::Mat& input, Backend backend, const MemoryLimits& limits,
                  const std::vector<Port>& pictures, ChannelOrder order) {
  const SharedGraph graph =
      Recipe(chain, {.numbers = true}).graph(Shape::of(input, order), shapes_of(pictures, order));
  GraphExecutor executor(graph, backend, backend == Backend::cpu ? nullptr : &device(), {}, limits);
  Ports ports = ports_for(*graph, {input}, pictures);
  Outputs outputs{.execution = executor.run(ports)};
  outputs.images.resize(graph->wiring->outputs.size());
  for (std::size_t port = 0; port < graph->outputs.size(); ++port) {
    for (const int index : graph->outputs[port].results) outputs.images[index] = ports.outputs[port].host;
  }
  std::ranges::copy_if(Readings(*graph, ports.tallies).rows(), std::back_inserter(outputs.rows),
                       &Row::is_kept);
  return outputs;
}

std::vector<Row> measure(std::string_view chain, const cv::Mat& input, Backend backend,
                         const MemoryLimits& limits, ChannelOrder order) {
  return run_graph(parse_chain(chain), input, backend, limits, {}, order).rows;
}

}  // namespace cvocl::test
