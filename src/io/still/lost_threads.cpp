#include <chrono>
#include <memory>
#include <semaphore>
#include <thread>
#include <tuple>

#include "io/guest.hpp"
#include "io/still/libvips_versions.hpp"

namespace cvocl {

// libvips has no call that resets its pool. It takes a thread off its list of idle ones for each task, and
// starts a new one once the list is empty. So tasks are given, which nobody waits for, until one gets done.
bool replace_lost_codec_threads() {
  using namespace std::chrono_literals;
  constexpr int kMostLostThreads = 1024;
  if (g_type_from_name("VipsImage") == 0) return true;
  const auto done = std::make_shared<std::counting_semaphore<>>(0);
  const auto gets_task_done = [&](std::chrono::milliseconds patience) {
    std::thread([done] {
      try {
        std::ignore = vips::VImage::black(1, 1).avg();
        done->release();
      } catch (const vips::VError&) {
        take_vips_error();
      }
    }).detach();
    return done->try_acquire_for(patience);
  };
  // The lost threads count as the queue's readers for good.
  if (libvips::queues_tasks()) return gets_task_done(2s);
  for (int lost = 0; lost < kMostLostThreads; ++lost) {
    if (gets_task_done(5ms)) return true;
  }
  return false;
}

}  // namespace cvocl
