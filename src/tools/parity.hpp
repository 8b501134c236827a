#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/difference.hpp"
#include "runtime/executor.hpp"

namespace cvocl::tools {

cv::Mat run_once(Backend backend, std::span<const Stage> stages, const cv::Mat& input,
                 ocl::Device* device = nullptr, const PlanOptions& options = {});

/// How the tuned backend's pixels stand to the CPU's.
struct Parity {
  /// Each stage alone, on the CPU's input for it, since a threshold would magnify an earlier stage's
  /// permitted difference. None for a stage that has no CPU call.
  std::vector<std::optional<Difference>> stages;
  /// False if the chain as a whole gives other pixels than its stages do one after another.
  bool fusion_is_exact = true;

  [[nodiscard]] bool holds() const;
};

/// `tuned` is the whole chain's result under `options`. This thread must be bound to `device`. `cpu` saves a
/// slow run where the caller has the whole chain's CPU result already.
Parity check_parity(std::span<const Stage> stages, const cv::Mat& input, const cv::Mat& tuned,
                    ocl::Device& device, const PlanOptions& options, const cv::Mat& cpu = {});

}  // namespace cvocl::tools
