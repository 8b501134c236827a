#include "jobs/video/stream.hpp"

#include <condition_variable>
#include <cstdint>
#include <limits>

#include "jobs/video/jpeg_frames.hpp"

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

void run_stream(Runner& runner, FrameSource& source, Sequence& sequence, const FrameSink& sink) {
  std::mutex source_mutex;
  std::int64_t taken = 0;
  bool ended = false;
  Turnstile to_filter;
  Turnstile to_write;
  runner.run([&](Worker& worker) {
    JpegFrames frames(worker);
    while (true) {
      std::unique_lock lock(source_mutex);
      if (ended || runner.stopping()) return;
      // A source that throws is not asked again.
      ended = true;
      const std::optional<Frame> frame = source.next();
      if (!frame) return;
      FrameTask task = sequence.next(frame->shape, frame->time, frame->fill);
      ended = false;
      const std::int64_t number = taken++;
      lock.unlock();
      // Frames that depend on each other are still decoded and encoded side by side.
      struct EarlierFrameFailed {};
      if (sequence.needs_order()) {
        task.fill = [&](cv::Mat& pixels) {
          frame->fill(pixels);
          if (!to_filter.wait_for(number)) throw EarlierFrameFailed();
        };
      }
      try {
        FrameResult result = frames.filter(task, frame->jpeg);
        if (sequence.needs_order()) to_filter.pass();
        if (sink.at_once) sink.at_once(*frame, result);
        if (!to_write.wait_for(number)) return;
        sink.in_order(*frame, result);
        to_write.pass();
      } catch (const EarlierFrameFailed&) {
        return;
      } catch (...) {
        to_filter.fail(number);
        to_write.fail(number);
        throw;
      }
    }
  });
}

}  // namespace cvocl
