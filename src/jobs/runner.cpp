#include "jobs/runner.hpp"

#include <algorithm>
#include <utility>

#include "io/interrupt.hpp"
#include "runtime/host.hpp"

namespace cvocl {
namespace {

/// Spare workers would crowd out the thread that starts the driver, so it keeps a core until then.
int cores_while_starting(const RunSettings& settings, int workers) {
  return settings.spare_workers > 0 ? std::clamp(usable_cores() - 1, 1, workers) : workers;
}

}  // namespace

Runner::Runner(RunSettings settings, BackendChoice choice, int workers)
    : settings_(std::move(settings)),
      pool_(workers, settings_.spare_workers),
      devices_(settings_, std::move(choice), workers,
               [this, workers] { pool_.cores().give(workers - cores_while_starting(settings_, workers)); }) {
  pool_.cores().give(cores_while_starting(settings_, workers));
}

void Runner::run(const std::function<void(Worker&)>& work) {
  pool_.run([&](int index) {
    Worker worker(index, settings_, pool_, devices_, budgets_);
    work(worker);
  });
}

bool Runner::stopping() const {
  return pool_.has_failed() || interrupt_requested();
}

}  // namespace cvocl
