#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ocl/devices.hpp"
#include "tools/compare/sequence_check.hpp"
#include "tools/parity.hpp"
#include "tools/sampling.hpp"

namespace cvocl::tools {

/// A step of the chain as it was written.
struct StageResult {
  std::string name;
  RanOn ran_on = RanOn::cpu;
  /// For `tuned`: the worst of its Parity::nodes, and the tolerance that it was held to.
  std::optional<Difference> difference;
  Tolerance tolerance;
};

/// One backend's row. The cpu backend has no transfers and no events, and its total is its compute time.
struct BackendResult {
  Backend backend = Backend::cpu;
  Timing compute;
  Timing upload;
  Timing download;
  Timing total;
  Timing by_events;
  /// With compiling and allocating.
  double first_run_ms = 0;
  std::vector<StageResult> stages;
  /// Of the last run, with the chain's result in `output`.
  Ports ports;
  cv::Mat output;
  /// From the reference. None for the row that is the reference.
  std::optional<Difference> difference;
  /// Over the CPU. None unless there is a CPU row and every stage ran on the device.
  std::optional<double> speedup;
  std::optional<double> speedup_with_transfers;
  /// Whether its transfers map the host's memory and copy nothing.
  bool is_mapped = false;

  /// The names of the stages that ran on the CPU.
  [[nodiscard]] std::vector<std::string> cpu_stages() const;
};

struct DeviceComparison {
  ocl::DeviceInfo device;
  double open_ms = 0;
  /// `cpu` and `umat` are absent for a chain that needs a device, unless another chain stands in.
  std::vector<BackendResult> rows;
  /// What is wrong with `tuned`'s pixels and numbers; empty if nothing is.
  std::vector<std::string> faults;
  Checked checked;

  [[nodiscard]] const BackendResult* row(Backend backend) const;
  [[nodiscard]] const BackendResult& tuned() const { return rows.back(); }
};

struct Comparison {
  std::vector<DeviceComparison> devices;
  /// The CPU's output, or else the first device's.
  cv::Mat reference;
  int cpu_threads = 1;

  [[nodiscard]] bool within_tolerance() const;
};

/// The pages or frames of an input.
struct ComparedSequence {
  const FileJob& job;
  /// Null, or the job that CompareRequest::against is of.
  const FileJob* against;
  const FileTask& task;
  std::span<const CapturedFrame> frames;
};

struct CompareRequest {
  SharedGraph graph;
  /// The graph's inputs, in host memory.
  Ports ports;
  /// If not null, what `cpu` and `umat` run in its place.
  SharedGraph against;
  Ports against_ports;
  /// If not null, all of these are checked, and a projection of them is the result.
  const ComparedSequence* sequence = nullptr;
  std::vector<ocl::DeviceInfo> devices;
  std::function<PlanOptions(const ocl::DeviceInfo&)> plan_options = [](auto&) { return PlanOptions(); };
  Effort effort;
  Progress progress;
};

/// Times the backends and checks their pixels and numbers. Nothing falls back: failures are thrown.
Comparison compare(const CompareRequest& request);

}  // namespace cvocl::tools
