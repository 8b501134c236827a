#include "runtime/host.hpp"

#include <glob.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <new>
#include <opencv2/core/utility.hpp>

namespace cvocl {

int usable_cores() {
  return cv::getNumberOfCPUs();
}

std::size_t usable_memory(const std::filesystem::path& root) {
  std::size_t least = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  // Lines are "NUMBER:CONTROLLER:/GROUP", with no controller in version 2. Any group above may set a limit.
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controller, group; std::getline(groups, number, ':') &&
                                              std::getline(groups, controller, ':') &&
                                              std::getline(groups, group);) {
    if (!controller.empty() && controller != "memory") continue;
    std::filesystem::path folder = root / "sys/fs/cgroup" / controller;
    for (const std::filesystem::path& name : std::filesystem::path(group)) {
      folder /= name.relative_path();
      std::ifstream file(folder / (controller.empty() ? "memory.max" : "memory.limit_in_bytes"));
      if (std::size_t limit = 0; file >> limit) least = std::min(least, limit);
    }
  }
  return least;
}

double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

std::filesystem::path user_cache_folder() {
  const char* cache = std::getenv("XDG_CACHE_HOME");
  if (cache != nullptr && *cache == '/') return cache;
  const char* home = std::getenv("HOME");
  return home != nullptr && *home == '/' ? std::filesystem::path(home) / ".cache" : "";
}

std::vector<std::string> gpu_nodes() {
  // Any DRM driver, ROCm, NVIDIA and its Jetson, WSL, Mali and Adreno.
  glob_t found{};
  glob("/dev/{dri/renderD*,kfd,nvidiactl,nvidia[0-9]*,nvhost-gpu,dxg,mali[0-9]*,kgsl-3d*}", GLOB_BRACE,
       nullptr, &found);
  std::vector<std::string> nodes(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return nodes;
}

std::optional<FileIdentity> identity_of(const std::string& path) {
  struct stat facts {};
  if (stat(path.c_str(), &facts) != 0) return std::nullopt;
  return FileIdentity{facts.st_dev, facts.st_ino};
}

Pages::Pages(std::size_t bytes)
    : data_(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)), bytes_(bytes) {
  if (data_ == MAP_FAILED) throw std::bad_alloc();
  // A 4K frame then takes a dozen page faults in place of six thousand.
  madvise(data_, bytes_, MADV_HUGEPAGE);
}

Pages::~Pages() {
  munmap(data_, bytes_);
}

void Pages::forget_front(std::size_t bytes) {
  const std::size_t page = sysconf(_SC_PAGESIZE);
  madvise(data_, bytes / page * page, MADV_DONTNEED);
}

}  // namespace cvocl
