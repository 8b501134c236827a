#pragma once

#include <map>
#include <vector>

#include "plan/plan.hpp"

namespace cvocl {

/// The device memory of a plan. Images that are never needed at the same time share a buffer.
struct BufferPlan {
  /// The size of each buffer.
  std::vector<std::size_t> bytes;
  /// The buffer of each of Plan::images.
  std::vector<std::size_t> of_image;
  /// The buffer of each Scratch argument, by node and slot.
  std::map<std::pair<int, int>, std::size_t> of_scratch;

  bool operator==(const BufferPlan&) const = default;
};

/// Each input keeps a buffer to itself, so that a run can be repeated.
BufferPlan plan_buffers(const Plan& plan);

}  // namespace cvocl
