#pragma once

// Runs work that loads OpenCL drivers in child processes, so that one which crashes or hangs can be reported.
// The calling process must have loaded no driver and started no thread, since neither survives a fork.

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
/// The same, and waits for the parent's answer.
using Ask = std::function<std::size_t(const std::string& line)>;

/// Children that all do the same work, each in a place from 0 to `places` - 1.
struct Crew {
  int places = 1;
  /// A child that sends nothing for so long is killed.
  double patience_seconds = 0;
  std::function<void(const Ask&)> work;
  std::function<std::size_t(int place, const std::string& line)> answer;
  /// Returns whether a new child is to take the place.
  std::function<bool(int place, const Isolated& outcome)> ended;
};

/// Returns when no child is left.
void run_side_by_side(const Crew& crew);

/// With one child.
Isolated run_isolated(const std::function<void(const Send&)>& work, const Send& receive,
                      double patience_seconds);

}  // namespace cvocl::tools
