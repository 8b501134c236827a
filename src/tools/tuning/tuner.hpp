#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/chain.hpp"
#include "ocl/device.hpp"
#include "plan/plan.hpp"
#include "tools/sampling.hpp"

namespace cvocl::tools {

struct Workload {
  std::string name;
  ParsedChain chain;
  cv::Mat picture;
};

struct KernelTuning {
  enum class Status { searched, out_of_time, not_reached, wrong_pixels };

  /// Pass::tuning_key
  std::string key;
  /// The first that uses the kernel.
  std::string workload;
  Status status = Status::not_reached;
  Tiling standard;
  /// None where nothing beats the default beyond noise.
  std::optional<Tiling> winner;
  /// Of the whole workload.
  Timing standard_time;
  Timing winner_time;
  int tried = 0;
  /// Candidates that gave other pixels than the default, or did not build or run.
  int rejected = 0;
};

struct TuneRequest {
  /// Each of their kernels is tuned, on the first that uses it.
  std::vector<Workload> workloads;
  /// A winner must not slow down, or change the pixels of, any of these that shares its kernel.
  std::vector<Workload> bystanders;
  /// Tilings to try first, such as an earlier run's.
  Tuning start;
  double budget_seconds = 60;
  Progress progress;
  /// Told of each kernel as its search ends.
  std::function<void(const KernelTuning&)> finished;
};

/// Climbs from each kernel's default tiling to faster neighbours. The calling thread must be bound to
/// `device`.
std::vector<KernelTuning> tune(ocl::Device& device, const TuneRequest& request);

/// The tilings one step from `tiling`, the likeliest gains first.
std::vector<Tiling> neighbours(const Tiling& tiling);

}  // namespace cvocl::tools
