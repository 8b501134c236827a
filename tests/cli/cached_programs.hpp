#pragma once

#include <filesystem>
#include <vector>

namespace cvocl::test {

/// A file for each program that PoCL, or OpenCV for another driver, keeps under `folder`.
inline std::vector<std::filesystem::path> cached_programs(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const std::filesystem::path& file = entry.path();
    if (file.extension() == ".bin" || file.filename() == "program.bc") files.push_back(file);
  }
  return files;
}

}  // namespace cvocl::test
