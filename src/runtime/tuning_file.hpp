#pragma once

// Reads the tilings that `cvocl tune` found: a JSON file for each device, in the user's cache folder.

#include <cstdint>
#include <filesystem>
#include <string>

#include "ocl/devices.hpp"
#include "plan/plan.hpp"

namespace cvocl {

constexpr int kTuningFormat = 1;
constexpr std::uintmax_t kLargestTuningFile = 1 << 20;

struct StoredTuning {
  Tuning tuning;
  /// Why a file that exists was ignored.
  std::string warning;
};

/// `folder` is by default cvocl's under XDG_CACHE_HOME or ~/.cache. Empty for a user with no home folder.
std::filesystem::path tuning_path(const ocl::DeviceInfo& device, std::filesystem::path folder = {});

/// Never fails: a stale or damaged file gives no tilings and a warning.
StoredTuning read_tuning(const std::filesystem::path& path, const ocl::DeviceInfo& device);

}  // namespace cvocl
