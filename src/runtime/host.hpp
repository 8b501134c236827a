#pragma once

// What the runner asks of the operating system.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace cvocl {

/// The cores that this process may use: under a scheduler or in a container, fewer than the machine has.
int usable_cores();
/// Likewise the memory. `root` stands for "/" in tests.
std::size_t usable_memory(const std::filesystem::path& root = "/");

/// The processor time that this thread has used.
double thread_seconds();

/// XDG_CACHE_HOME or ~/.cache, which may not exist. Empty for a user with no home folder.
std::filesystem::path user_cache_folder();

/// The device files through which drivers reach a GPU.
std::vector<std::string> gpu_nodes();

/// The same for all the names of one file. None if there is no such file.
using FileIdentity = std::pair<std::uint64_t, std::uint64_t>;
std::optional<FileIdentity> identity_of(const std::string& path);

/// Memory that costs nothing until it is written, and that can be handed back piece by piece.
class Pages {
 public:
  explicit Pages(std::size_t bytes);
  ~Pages();
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;

  [[nodiscard]] void* data() const { return data_; }
  /// The first `bytes` lose their contents.
  void forget_front(std::size_t bytes);

 private:
  void* data_;
  std::size_t bytes_;
};

}  // namespace cvocl
