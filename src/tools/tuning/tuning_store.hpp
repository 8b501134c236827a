#pragma once

// Writes the files of runtime/tuning_file.hpp.

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "runtime/tuning_file.hpp"

namespace cvocl::tools {

/// Tilings hold for the device and driver that they were found with, and for every later cvocl: a kernel that
/// gives its tiling a new meaning takes a new name.
class TuningStore {
 public:
  /// `version` is noted in the file. `folder` is as for tuning_path().
  TuningStore(ocl::DeviceInfo device, std::string version, std::filesystem::path folder = {});

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] StoredTuning load() const { return read_tuning(path_, device_); }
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
