#pragma once

// Runs work that loads OpenCL drivers in a child process, so that one which crashes or hangs can be reported.

#include <functional>
#include <string>

namespace cvocl::tools {

struct Isolated {
  enum class End { finished, crashed, hung };
  End end = End::finished;
  /// "crashed (Segmentation fault)" or "hung: it gave no answer for 20 s"
  std::string how;
};

/// Passes one line of text to the parent.
using Send = std::function<void(const std::string& line)>;

/// A child that sends nothing for `patience_seconds` is killed. The calling process must have loaded no
/// driver and started no thread, since neither survives a fork.
Isolated run_isolated(const std::function<void(const Send&)>& work, const Send& receive,
                      double patience_seconds);

}  // namespace cvocl::tools
