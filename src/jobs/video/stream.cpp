#include "jobs/video/stream.hpp"

#include <cstdint>
#include <limits>

namespace cvocl {
namespace {

/// Lets numbered frames pass one at a time, in order.
class Turnstile {
 public:
  /// False if an earlier frame failed.
  bool wait_for(std::int64_t number) {
    std::unique_lock lock(mutex_);
    moved_.wait(lock, [&] { return next_ == number || failed_ < number; });
    return failed_ > number;
  }
  void pass() {
    const std::scoped_lock lock(mutex_);
    ++next_;
    moved_.notify_all();
  }
  void fail(std::int64_t number) {
    const std::scoped_lock lock(mutex_);
    failed_ = std::min(failed_, number);
    moved_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable moved_;
  std::int64_t next_ = 0;
  std::int64_t failed_ = std::numeric_limits<std::int64_t>::max();
};

}  // namespace

void run_stream(Runner& runner, FrameSource& source, FrameSink& sink, const SharedChain& chain,
                const std::function<void(const Frame&, const FrameReport&)>& written) {
  std::mutex source_mutex;
  std::int64_t taken = 0;
  bool ended = false;
  Turnstile turnstile;
  runner.run([&](Worker& worker) {
    while (true) {
      std::unique_lock lock(source_mutex);
      if (ended || runner.stopping()) return;
      // A source that throws is not asked again.
      ended = true;
      const std::optional<Frame> frame = source.next();
      if (!frame) return;
      ended = false;
      const std::int64_t number = taken++;
      lock.unlock();
      try {
        const auto [pixels, report] = worker.filter(chain, frame->shape, frame->time, frame->fill);
        if (!turnstile.wait_for(number)) return;
        sink.write(*frame, pixels);
        if (written) written(*frame, report);
        turnstile.pass();
      } catch (...) {
        turnstile.fail(number);
        throw;
      }
    }
  });
}

}  // namespace cvocl
