#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

namespace cvocl {

/// Lets only so many threads use the cores at once, in the order in which they ask. At first there are no
/// turns to take.
class FairSemaphore {
 public:
  void take() {
    std::unique_lock lock(mutex_);
    if (free_ > 0) {
      --free_;
      return;
    }
    Waiter waiter;
    waiting_.push_back(&waiter);
    waiter.woken.wait(lock, [&] { return waiter.has_turn; });
  }

  void give(int count = 1) {
    const std::scoped_lock lock(mutex_);
    for (free_ += count; free_ > 0 && !waiting_.empty(); --free_) {
      waiting_.front()->has_turn = true;
      waiting_.front()->woken.notify_one();
      waiting_.pop_front();
    }
  }

  /// Runs work that only waits, while another thread has the turn.
  template <class Wait>
  void pass_during(const Wait& wait) {
    give();
    try {
      wait();
    } catch (...) {
      take();
      throw;
    }
    take();
  }

 private:
  struct Waiter {
    std::condition_variable woken;
    bool has_turn = false;
  };

  int free_ = 0;
  std::mutex mutex_;
  std::deque<Waiter*> waiting_;
};

}  // namespace cvocl
