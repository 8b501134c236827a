#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <span>

#include "io/still.hpp"
#include "jobs/files/file_plan.hpp"
#include "jobs/video_settings.hpp"
#include "jobs/worker.hpp"

namespace cvocl {

struct FileJob {
  SharedChain chain;
  RunSettings run;
  ReadOptions read;
  /// Its format is each task's.
  WriteOptions write;
  /// Whether a chain that starts by shrinking lets the codec do most of that.
  bool fast_shrink = false;
  /// Files at once. By default enough to keep every core busy.
  std::optional<int> jobs;
  VideoSettings video;
};

struct FileResult {
  /// Null if the file is done.
  std::exception_ptr failure;
  Warnings warnings;
  Shape input;
  Shape output;
  int pages = 0;
  /// Of the last page, with the times of all.
  FrameReport report;
  double encode_seconds = 0;
  std::optional<VideoResult> video;
};

/// Filters the stills whose action is `filter`, and calls `finished` for each, from one thread at a time. A
/// file that fails does not stop the others; what would fail them all, such as a missing device, is thrown.
/// After an interrupt it returns early. Returns the backend that was chosen.
BackendChoice run_files(const FileJob& job, std::span<const FileTask> tasks,
                        const std::function<void(const FileTask&, const FileResult&)>& finished);

}  // namespace cvocl
