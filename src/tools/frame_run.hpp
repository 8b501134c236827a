#pragma once

#include "runtime/executor.hpp"

namespace cvocl::tools {

/// An executor with the ports of one frame, so that the parts of a run can be timed.
struct FrameRun {
  /// Copies the inputs to the device, where they stay for any number of computations.
  void upload() { executor->upload(ports.inputs); }
  /// As a job's run starts, which maps them if it can. download() ends that.
  void hand_over();
  void compute() const { executor->compute(); }
  /// With the numbers.
  void download() {
    executor->download(ports.outputs);
    ports.tallies = executor->tallies();
  }
  /// The chain's result or, where it has none, its input.
  [[nodiscard]] const cv::Mat& result() const {
    const std::optional<std::size_t> port = executor->graph().result_port();
    return port ? ports.outputs[*port].host : ports.inputs.front().host;
  }

  /// Whether the latest hand_over() has left nothing to copy.
  [[nodiscard]] bool is_mapped() const;

  Ports ports;
  /// It may have the ports' memory, and so ends first.
  std::unique_ptr<Executor> executor;
};

/// `ports` are the graph's, with their inputs in host memory. Every output comes to the host, into memory of
/// its own. For a device that maps memory, all are frames, as a job's are.
FrameRun make_frame_run(Backend backend, SharedGraph graph, Ports ports, ocl::Device* device,
                        const PlanOptions& options = {});

/// The same, run once.
inline FrameRun run_once(Backend backend, SharedGraph graph, Ports ports, ocl::Device* device = nullptr,
                         const PlanOptions& options = {}) {
  FrameRun run = make_frame_run(backend, std::move(graph), std::move(ports), device, options);
  run.executor->run(run.ports);
  return run;
}

/// For a chain that takes no further picture, with its measurements wanted. One that only measures has no
/// output.
SharedGraph graph_to_measure(const ParsedChain& chain, const Shape& frame);

}  // namespace cvocl::tools
