#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>

namespace cvocl {

/// Keeps the frames in flight from filling the host's memory together. One frame is always let through.
class MemoryBudget {
 public:
  explicit MemoryBudget(std::size_t bytes) : limit_(bytes) {}

  [[nodiscard]] bool try_reserve(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (!has_room(bytes)) return false;
    reserved_ += bytes;
    return true;
  }

  /// Waits for room.
  void reserve(std::size_t bytes) {
    std::unique_lock lock(mutex_);
    freed_.wait(lock, [&] { return has_room(bytes); });
    reserved_ += bytes;
  }

  void release(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    reserved_ -= bytes;
    freed_.notify_all();
  }

 private:
  [[nodiscard]] bool has_room(std::size_t bytes) const {
    return reserved_ == 0 || reserved_ + bytes <= limit_;
  }

  std::size_t limit_;
  std::size_t reserved_ = 0;
  std::mutex mutex_;
  std::condition_variable freed_;
};

}  // namespace cvocl
