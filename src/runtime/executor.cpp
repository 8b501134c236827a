#include "runtime/executor.hpp"

#include <fmt/format.h>

#include <array>

#include "core/error.hpp"
#include "runtime/opencv_executors.hpp"
#include "runtime/tuned_executor.hpp"

namespace cvocl {

std::string_view to_string(Backend backend) {
  static constexpr std::array kNames{"cpu", "umat", "tuned"};
  return kNames.at(static_cast<std::size_t>(backend));
}

std::string_view to_string(RanOn place) {
  return place == RanOn::cpu ? "cpu" : "device";
}

void Executor::run(Ports& ports, FrameTime time, const Region& region) {
  upload(ports.inputs);
  compute(time, region);
  download(ports.outputs);
  ports.tallies = tallies();
}

std::unique_ptr<Executor> make_executor(Backend backend, SharedGraph graph, ocl::Device* device,
                                        const PlanOptions& options) {
  if (backend == Backend::tuned) return std::make_unique<TunedExecutor>(std::move(graph), *device, options);
  for (const Node& node : graph->nodes) {
    if (node.stage.opencv) continue;
    throw DeviceError(
        fmt::format("{} is an OpenCL kernel, which the {} backend cannot run; use --backend tuned",
                    node.stage.name, to_string(backend)));
  }
  return backend == Backend::cpu ? make_cpu_executor(std::move(graph)) : make_umat_executor(std::move(graph));
}

}  // namespace cvocl
