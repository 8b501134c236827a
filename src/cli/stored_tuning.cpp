#include "cli/stored_tuning.hpp"

#include <fmt/format.h>

#include "cli/terminal/console.hpp"

namespace cvocl::cli {

tools::TuningStore tuning_store(const ocl::DeviceInfo& device) {
  return {device, CVOCL_VERSION};
}

Tuning stored_tuning(const ocl::DeviceInfo& device) {
  const tools::TuningStore store = tuning_store(device);
  const StoredTuning stored = store.load();
  if (!stored.warning.empty()) log_warning(stored.warning);
  if (!stored.tuning.empty()) {
    log_detail(fmt::format("using {} tuned shapes from {}", stored.tuning.size(), store.path().string()));
  }
  return stored.tuning;
}

}  // namespace cvocl::cli
