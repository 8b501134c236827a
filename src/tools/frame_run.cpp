#include "tools/frame_run.hpp"

#include <algorithm>

#include "ocl/device.hpp"
#include "ocl/frames.hpp"
#include "ocl/mapping.hpp"
#include "runtime/tuned_executor.hpp"

namespace cvocl::tools {

void FrameRun::hand_over() {
  auto* tuned = dynamic_cast<TunedExecutor*>(executor.get());
  tuned != nullptr ? tuned->hand_over(ports) : upload();
}

bool FrameRun::is_mapped() const {
  const auto* tuned = dynamic_cast<const TunedExecutor*>(executor.get());
  return tuned != nullptr && tuned->mapped_ports() == ports.inputs.size() + ports.outputs.size();
}

FrameRun make_frame_run(Backend backend, SharedGraph graph, Ports ports, ocl::Device* device,
                        const PlanOptions& options) {
  const bool in_frames = backend == Backend::tuned && ocl::maps_memory(device->info());
  for (Port& port : ports.inputs) {
    // Transfers are timed, so none may be spared.
    port.version = 0;
    if (port.host.empty() || ocl::is_frame(port.host) == in_frames) continue;
    cv::Mat memory = in_frames ? ocl::new_frame(Shape::of(port.host)) : cv::Mat();
    port.host.copyTo(memory);
    port.host = memory;
  }
  ports.outputs.clear();
  for (const Graph::Output& output : graph->outputs)
    ports.outputs.push_back({in_frames ? ocl::new_frame(graph->shapes[output.value]) : cv::Mat()});
  return {std::move(ports), make_executor(backend, std::move(graph), device, options)};
}

SharedGraph graph_to_measure(const ParsedChain& chain, const Shape& frame) {
  const auto is_measure = [](const Link& link) { return link.filter.role == Filter::Role::measure; };
  const WiringOptions options{.result = !std::ranges::all_of(chain, is_measure),
                              .numbers = std::ranges::any_of(chain, is_measure)};
  return std::make_shared<const Graph>(
      bind_graph(std::make_shared<const Wiring>(wire(chain, options)), frame));
}

}  // namespace cvocl::tools
