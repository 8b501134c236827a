#pragma once

#include <cstdlib>
#include <filesystem>

#include "core/error.hpp"

namespace cvocl::tools {

/// A new folder, removed with all that it holds. Throws IoError.
class TemporaryFolder {
 public:
  TemporaryFolder() : path_(std::filesystem::temp_directory_path() / "cvocl-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr) throw IoError("cannot make the folder " + path_ + "; set TMPDIR");
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] std::filesystem::path path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace cvocl::tools
