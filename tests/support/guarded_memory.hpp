#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <new>

namespace cvocl::test {

/// Bytes that end where a page begins that nobody may touch, so that a CPU device crashes if it goes beyond
/// them. There is another such page before their first.
class GuardedMemory {
 public:
  explicit GuardedMemory(std::size_t bytes)
      : open_((bytes + page_ - 1) / page_ * page_),
        all_(mmap(nullptr, open_ + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
        bytes_(bytes) {
    if (all_ == MAP_FAILED) throw std::bad_alloc();
    allow(PROT_READ | PROT_WRITE);
  }
  ~GuardedMemory() { munmap(all_, open_ + 2 * page_); }
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;

  [[nodiscard]] char* data() const { return static_cast<char*>(all_) + page_ + open_ - bytes_; }
  void allow(int protection) const { mprotect(static_cast<char*>(all_) + page_, open_, protection); }

 private:
  std::size_t page_ = sysconf(_SC_PAGESIZE);
  std::size_t open_;
  void* all_;
  std::size_t bytes_;
};

}  // namespace cvocl::test
