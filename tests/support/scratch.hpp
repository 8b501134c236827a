#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace cvocl::test {

/// A new, empty folder, removed with all that it holds.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// The whole path of `name` in the folder.
  std::string operator/(std::string_view name) const { return path_ / name; }
  /// Writes a file, and any folders on the way, and returns its whole path.
  std::string write(std::string_view name, std::string_view bytes) const;

 private:
  std::filesystem::path path_;
};

/// Throws if the file cannot be opened.
std::string read_file(const std::filesystem::path& file);

}  // namespace cvocl::test
