#pragma once

#include <functional>

#include "jobs/files/file_job.hpp"
#include "jobs/video/video_input.hpp"

namespace cvocl {

struct VideoProgress {
  /// With the number of frames, where that is known.
  std::function<void(std::optional<std::size_t>)> started;
  std::function<void()> frame_done;
};

/// Filters a task's frames. Whatever goes wrong is in the result, and so is the file that it left.
FileResult run_video(const FileJob& job, const FileTask& task, const VideoProgress& progress);

BackendChoice choose_video_backend(const FileJob& job, const FileTask& task, const VideoInput& footage);

/// Compiles the kernels on a blank frame, so that a source that does not wait loses no frames to that.
void warm_up(Runner& runner, const SharedChain& chain, const Shape& shape,
             std::optional<Backend> backend = {});

}  // namespace cvocl
