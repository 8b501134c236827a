#include "io/cache_folder.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "runtime/host.hpp"

namespace cvocl {
namespace {

namespace fs = std::filesystem;

/// Whether files can be made in this folder, or the folder itself can.
bool is_writable(fs::path folder) {
  std::error_code error;
  while (folder.has_relative_path() && !fs::exists(folder, error)) folder = folder.parent_path();
  return fs::is_directory(folder, error) && access(folder.c_str(), W_OK) == 0;
}

/// Code is loaded from it, so one that somebody else made or can write will not do.
bool make_private_folder(const fs::path& folder) {
  mkdir(folder.c_str(), S_IRWXU);
  struct stat found {};
  return lstat(folder.c_str(), &found) == 0 && S_ISDIR(found.st_mode) && found.st_uid == geteuid() &&
         (found.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace

void find_room_for_kernel_caches() {
  const fs::path usual = user_cache_folder();
  if (!usual.empty() && is_writable(usual / "pocl/kcache")) return;
  std::error_code error;
  const fs::path own = fs::temp_directory_path(error) / ("cvocl-cache-" + std::to_string(geteuid()));
  if (error || !make_private_folder(own)) return;
  setenv("POCL_CACHE_DIR", (own / "pocl").c_str(), 0);
  setenv("OPENCV_OPENCL_CACHE_DIR", (own / "opencv").c_str(), 0);
}

}  // namespace cvocl
