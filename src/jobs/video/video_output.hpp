#pragma once

#include "jobs/files/file_job.hpp"
#include "jobs/video/video_input.hpp"

namespace cvocl {

/// Where a task's frames go: a video, a still that takes the first of them, or nowhere.
class VideoOutput {
 public:
  /// `result` is what the job's chain gives. `footage` must outlive it.
  VideoOutput(const FileJob& job, const FileTask& task, VideoInput& footage, const Shape& result);

  /// Null unless it is a video.
  [[nodiscard]] const PixelLayout* layout() const { return writer_ ? &writer_->layout() : nullptr; }
  /// Pixels that are in that layout already.
  void write_stored(const Frame& frame, const cv::Mat& pixels);
  /// Any image, which is made to fit on the host.
  void write_picture(const Frame& frame, const cv::Mat& picture);

  /// Ends the file, whatever `result` says has happened, and adds its name, its warnings and its failure.
  void finish(FileResult& result);

 private:
  const FileJob& job_;
  const FileTask& task_;
  VideoInput& footage_;
  std::unique_ptr<VideoWriter> writer_;
  cv::Mat first_picture_;
  cv::Mat planes_;
};

}  // namespace cvocl
