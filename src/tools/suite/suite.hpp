#pragma once

// All that `cvocl bench` measures on one device, and the figures that follow from it.

#include "tools/suite/filter_bench.hpp"
#include "tools/suite/matmul.hpp"
#include "tools/suite/transfers.hpp"

namespace cvocl::tools {

struct SuiteRequest {
  bool transfers = true;
  bool matmul = true;
  std::vector<FilterCase> filters;
  cv::Mat image;
  /// Each of these three has a default that suits the device.
  std::vector<cv::Size> sizes;
  std::optional<int> matrix_side;
  std::optional<Clock> clock;
  /// The path of the module of cuda/module.h, or empty.
  std::string cuda_module;
  /// Whether to keep each filter's pictures at one size.
  bool keep_pictures = false;
  PlanOptions options;
  Progress progress;
};

/// Geometric means of how much faster `tuned` is.
struct Means {
  int filters = 0;
  double over_cpu = 0;
  double over_umat = 0;
  double over_best_peer = 0;
  /// With transfers: over the cpu backend, and over stock OpenCV's CPU code.
  double over_cpu_with_transfers = 0;
  double over_opencv_with_transfers = 0;
};

struct SuiteResult {
  ocl::DeviceInfo device;
  int cpu_threads = 1;
  /// What the filters' ratios are taken by.
  Clock clock = Clock::host;
  std::vector<std::string> notes;
  std::vector<Transfer> transfers;
  std::optional<MatmulResult> matmul;
  /// Smallest first.
  std::vector<cv::Size> sizes;
  /// For each filter, its result at each size that it fits.
  std::vector<std::vector<FilterResult>> filters;

  [[nodiscard]] std::vector<FilterResult> at(cv::Size size) const;
  [[nodiscard]] bool within_tolerance() const;
};

SuiteResult run_suite(const ocl::DeviceInfo& info, const SuiteRequest& request);

/// None unless several of the results count.
std::optional<Means> means_of(const std::vector<FilterResult>& results, Clock clock);

/// The CPU's time over that of `peer`. None without a CPU time, or if the peer ran on the CPU.
std::optional<double> speedup(const FilterResult& result, const PeerResult& peer, Clock clock);
std::optional<double> speedup_with_transfers(const FilterResult& result, const PeerResult& peer);

/// Stock OpenCV's time on the CPU over that of `tuned` with its transfers.
std::optional<double> speedup_over_opencv(const FilterResult& result);

/// The size from which `tuned`, transfers included, beats the CPU at every size of one filter's sweep.
std::optional<cv::Size> wins_from(const std::vector<FilterResult>& sweep);

}  // namespace cvocl::tools
