#pragma once

// The tilings that `cvocl tune` found: a JSON file for each device, in the user's cache folder.

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "ocl/devices.hpp"
#include "plan/plan.hpp"

namespace cvocl::tools {

struct StoredTuning {
  Tuning tuning;
  /// Why a file that exists was ignored.
  std::string warning;
};

/// Tilings hold for the device and driver that they were found with, and for every later cvocl: a kernel that
/// gives its tiling a new meaning takes a new name.
class TuningStore {
 public:
  /// `version` is noted in the file. `folder` is by default cvocl's under XDG_CACHE_HOME or ~/.cache.
  TuningStore(ocl::DeviceInfo device, std::string version, std::filesystem::path folder = {});

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Never fails: a stale or damaged file gives no tilings and a warning.
  [[nodiscard]] StoredTuning load() const;
  /// Sets or, for none, removes these keys and keeps the others, also those of a concurrent run. Throws
  /// IoError.
  void update(const std::map<std::string, std::optional<Tiling>>& changes) const;
  /// Whether there was a file. Throws IoError.
  [[nodiscard]] bool remove() const;

 private:
  ocl::DeviceInfo device_;
  std::string version_;
  /// Empty for a user with no home folder.
  std::filesystem::path path_;
};

}  // namespace cvocl::tools
