#include "pipeline/host.hpp"

#include <glob.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctime>
#include <new>
#include <opencv2/core/utility.hpp>

namespace cvocl {

int usable_cores() {
  return cv::getNumberOfCPUs();
}

std::size_t physical_memory() {
  return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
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
