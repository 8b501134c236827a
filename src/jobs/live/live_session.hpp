#pragma once

#include <functional>
#include <string_view>

#include "jobs/files/file_job.hpp"

namespace cvocl {

struct LiveOptions {
  /// Whether the chain's files are loaded again when they change.
  bool watch = false;
  /// Whether a device is started, for the key that switches it on, even if the job asks for the CPU.
  bool may_use_opencl = true;
  /// For what should outlast the window: snapshots' names, and compilers' messages.
  std::function<void(std::string_view)> tell;
  std::function<void(std::string_view)> warn;
  /// For loading the chain again.
  ParseOptions parse;
};

/// Shows a task in a window until the user quits or the frames end, and leaves the adjusted chain in `job`. A
/// video is written as it plays, and a still at the end. It belongs on the main thread. Throws what keeps it
/// from starting; later failures are in the result.
FileResult run_live(FileJob& job, const FileTask& task, const LiveOptions& options);

}  // namespace cvocl
