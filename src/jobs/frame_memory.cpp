#include "jobs/frame_memory.hpp"

#include <algorithm>
#include <utility>

namespace cvocl {
namespace {

/// On a 16-core Xeon, a core decodes this much JPEG in the 0.3 s that an H200's driver takes to start.
constexpr std::size_t kSpareBytesPerCore = std::size_t{192} << 20;

}  // namespace

FrameBudgets::FrameBudgets()
    : large_frames(usable_memory() / 4),
      spare_frames(std::min(usable_memory() / 16, kSpareBytesPerCore * usable_cores())) {}

void FrameMemory::reserve(std::size_t bytes, bool is_large, FairSemaphore& cores,
                          const std::function<void()>& shed) {
  // A spare worker keeps its buffers for as long as the frames fit them.
  if (!is_large && budget_ == &budgets_.spare_frames && bytes <= reserved_) return;
  if (is_budgeted()) shed();
  release();
  if (!is_large && !is_spare_) return;
  budget_ = is_large ? &budgets_.large_frames : &budgets_.spare_frames;
  reserved_ = bytes;
  if (!budget_->try_reserve(bytes)) cores.pass_during([&] { budget_->reserve(bytes); });
}

FrameBuffer& FrameMemory::output(std::size_t index) {
  outputs_.resize(std::max(outputs_.size(), index + 1));
  return outputs_[index];
}

void FrameMemory::release() {
  if (!is_budgeted()) return;
  input_.release();
  outputs_.clear();
  std::exchange(budget_, nullptr)->release(reserved_);
}

}  // namespace cvocl
