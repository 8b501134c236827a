#pragma once

#include <deque>
#include <functional>

#include "jobs/fair_semaphore.hpp"
#include "jobs/frame_buffer.hpp"
#include "jobs/memory_budget.hpp"

namespace cvocl {

/// What all of a job's workers may hold together, beyond one ordinary frame each.
struct FrameBudgets {
  FrameBudgets();

  MemoryBudget large_frames;
  MemoryBudget spare_frames;
};

/// One worker's buffers, and its share of the budgets.
class FrameMemory {
 public:
  FrameMemory(FrameBudgets& budgets, bool is_spare) : budgets_(budgets), is_spare_(is_spare) {}
  ~FrameMemory() { release(); }
  FrameMemory(const FrameMemory&) = delete;
  FrameMemory& operator=(const FrameMemory&) = delete;

  /// A large frame or a spare worker's waits here for room, and lets another thread have its core meanwhile.
  /// `shed` is called where the memory of earlier frames has to go first.
  void reserve(std::size_t bytes, bool is_large, FairSemaphore& cores, const std::function<void()>& shed);
  [[nodiscard]] bool is_budgeted() const { return budget_ != nullptr; }

  FrameBuffer& input() { return input_; }
  FrameBuffer& output(std::size_t index);

 private:
  void release();

  FrameBudgets& budgets_;
  bool is_spare_;
  FrameBuffer input_;
  std::deque<FrameBuffer> outputs_;
  MemoryBudget* budget_ = nullptr;
  std::size_t reserved_ = 0;
};

}  // namespace cvocl
