#include "jobs/runner.hpp"

#include <algorithm>
#include <opencv2/core.hpp>
#include <system_error>
#include <utility>

#include "io/interrupt.hpp"
#include "jobs/worker.hpp"

namespace cvocl {

namespace {

/// On a 16-core Xeon, a core decodes this much JPEG in the 0.3 s that an H200's driver takes to start.
constexpr std::size_t kSpareBytesPerCore = std::size_t{192} << 20;

}  // namespace

Runner::Runner(RunSettings settings, BackendChoice choice, int workers)
    : settings_(std::move(settings)),
      choice_(std::move(choice)),
      workers_(workers),
      large_frames_(usable_memory() / 4),
      spare_frames_(std::min(usable_memory() / 16, kSpareBytesPerCore * usable_cores())) {
  // Spare workers would crowd out the thread that starts the driver, so it keeps a core until then.
  const int first_turns = settings_.spare_workers > 0 && choice_.backend != Backend::cpu
                              ? std::clamp(usable_cores() - 1, 1, workers)
                              : workers;
  turns_.give(first_turns);
  if (choice_.backend == Backend::cpu) return;
  started_ = std::async(std::launch::async, [this, other_turns = workers - first_turns] {
    const std::shared_ptr<void> in_any_case(nullptr, [&](void*) { turns_.give(other_turns); });
    start_devices();
  });
}

bool Runner::is_starting() const {
  const std::shared_future<void> started = started_;
  return started.valid() && started.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

void Runner::close_devices() {
  if (devices_.empty()) return;
  closed_ = std::async(std::launch::async, [devices = std::move(devices_)]() mutable { devices.clear(); });
}

void Runner::start_devices() {
  const auto use_cpu = [&](const std::string& reason) {
    devices_.clear();
    choice_ = {Backend::cpu, reason, true};
  };
  try {
    std::vector<ocl::DeviceInfo> found = ocl::select_devices(settings_.device);
    if (choice_.only_with_gpu && found.front().type == "cpu") return use_cpu("there is no GPU");
    const int count = std::min(static_cast<int>(found.size()), workers_);
    for (int i = 0; i < count; ++i) {
      const int callers = (workers_ - i + count - 1) / count;
      PlanOptions plan = settings_.plan;
      if (settings_.tuning_for) plan.tuning = settings_.tuning_for(found[i]);
      devices_.push_back(std::make_unique<DeviceLanes>(found[i], callers, plan, settings_.limits));
    }
  } catch (const DeviceError& error) {
    if (!choice_.automatic || !settings_.device.empty()) throw;
    use_cpu(error.what());
  }
}

const BackendChoice& Runner::choice() {
  // Each thread needs a copy of its own.
  if (const std::shared_future<void> started = started_; started.valid()) started.get();
  return choice_;
}

void Runner::run_worker(int index) {
  turns_.take();
  try {
    Worker worker(*this, index);
    (*work_)(worker);
  } catch (...) {
    if (!failed_.exchange(true)) failure_ = std::current_exception();
  }
  turns_.give();
}

void Runner::call_in_spare() {
  const std::scoped_lock lock(spares_mutex_);
  const auto count = static_cast<int>(spares_.size());
  if (!takes_spares_ || count == settings_.spare_workers) return;
  try {
    spares_.emplace_back(&Runner::run_worker, this, workers_ + count);
  } catch (const std::system_error&) {
    // At a limit on threads the job is only slower.
    takes_spares_ = false;
  }
}

void Runner::run(const std::function<void(Worker&)>& work) {
  work_ = &work;
  takes_spares_ = true;
  {
    std::vector<std::jthread> others;
    for (int index = 1; index < workers_; ++index) others.emplace_back(&Runner::run_worker, this, index);
    run_worker(0);
  }
  std::unique_lock lock(spares_mutex_);
  takes_spares_ = false;
  std::vector<std::jthread> spares = std::exchange(spares_, {});
  lock.unlock();
  spares.clear();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

bool Runner::stopping() const {
  return failed_ || interrupt_requested();
}

}  // namespace cvocl
