#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "jobs/fair_semaphore.hpp"

namespace cvocl {

/// A job's threads. Each holds one of the cores() while it computes, and lets it go while it waits.
class WorkerPool {
 public:
  WorkerPool(int workers, int most_spares) : workers_(workers), most_spares_(most_spares) {}

  /// Calls `work` with each worker's index on its thread, and waits. The first exception is passed on.
  void run(const std::function<void(int)>& work);
  [[nodiscard]] bool has_failed() const { return failed_; }

  FairSemaphore& cores() { return cores_; }
  [[nodiscard]] bool is_spare(int index) const { return index >= workers_; }
  /// Starts one more thread, for a worker that is about to wait. It does nothing after stop_calling_spares().
  void call_in_spare();
  void stop_calling_spares();

 private:
  void run_worker(int index);

  int workers_;
  int most_spares_;
  const std::function<void(int)>* work_ = nullptr;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
  std::mutex spares_mutex_;
  std::vector<std::jthread> spares_;
  bool takes_spares_ = false;
  FairSemaphore cores_;
};

}  // namespace cvocl
