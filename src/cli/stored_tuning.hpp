#pragma once

#include "tools/tuning/tuning_store.hpp"

namespace cvocl::cli {

tools::TuningStore tuning_store(const ocl::DeviceInfo& device);

/// What `cvocl tune` stored for the device. It logs a warning for a file that it has to ignore.
Tuning stored_tuning(const ocl::DeviceInfo& device);

}  // namespace cvocl::cli
