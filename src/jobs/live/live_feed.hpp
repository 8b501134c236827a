#pragma once

#include <deque>

#include "jobs/live/live_view.hpp"
#include "jobs/sequence.hpp"
#include "jobs/video/video_output.hpp"

namespace cvocl {

/// Filters frames for a window on a thread of its own, so that a slow chain never makes the window stall.
class LiveFeed {
 public:
  struct Setting {
    SharedChain chain;
    Backend backend = Backend::cpu;

    bool operator==(const Setting&) const = default;
  };

  struct News {
    /// Empty until the first frame. They are never written to again.
    cv::Mat before;
    cv::Mat after;
    /// What made them, which is the last setting that worked.
    Setting setting;
    FrameReport report;
    LiveFigures figures;
    /// Counts the results, those of a frame that is filtered again included.
    std::size_t results = 0;
    std::size_t frames = 0;
    /// The latest setting that did not work, and why.
    Setting refused;
    std::string refusal;
    bool ended = false;
    std::exception_ptr failure;
  };

  /// A still has no `output`, and its frame is filtered again whenever the setting changes.
  LiveFeed(Runner& runner, const FileJob& job, const FileTask& task, VideoInput& input, VideoOutputs* output,
           const Setting& first);
  ~LiveFeed() { stop(); }
  LiveFeed(const LiveFeed&) = delete;
  LiveFeed& operator=(const LiveFeed&) = delete;

  void want(const Setting& setting, bool paused);
  News news();
  /// Waits for the frame that is under way.
  void stop();

 private:
  void work(Worker& worker);
  /// Returns whether a new frame is due, or else the last one again. None at the end.
  std::optional<bool> wait_for_work();
  /// With the wanted setting or, if that fails, the last good one.
  FrameResult filter(Worker& worker, const Frame& frame, const cv::Mat& picture, Setting& used);
  Sequence& sequence_for(const Setting& setting);
  void publish(const Setting& used, const cv::Mat& before, const FrameResult& result, const Frame* fresh);

  VideoInput& input_;
  VideoOutputs* output_;
  const FileJob& job_;
  const FileTask& task_;
  /// Of the setting that ran last. Another starts afresh, with no frame before.
  Setting running_;
  std::optional<Pictures> pictures_;
  std::optional<Sequence> sequence_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Setting wanted_;
  bool paused_ = false;
  bool stopping_ = false;
  News news_;
  /// Of the current setting, and of the last second's frames.
  std::deque<double> filter_times_;
  std::size_t runs_ = 0;
  std::deque<Stamp::Clock::time_point> frame_times_;
  std::jthread thread_;
};

}  // namespace cvocl
