#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "jobs/stopwatch.hpp"
#include "tools/statistics.hpp"

namespace cvocl::tools {

/// Runs something once and returns its times in milliseconds, the main one first.
using Trial = std::function<std::vector<double>()>;

/// What is being done, and the share of the whole that lies behind.
using Progress = std::function<void(std::string_view activity, double done)>;

/// When a trial has been repeated enough.
struct Effort {
  /// Exactly this many runs, whatever the rest says.
  std::optional<int> runs;
  /// It is stable once its median is this certain, after at least min_ms.
  double relative_error = 0.01;
  double min_ms = 100;
  /// An unstable trial ends after max_ms, once it has min_runs.
  double max_ms = 1500;
  int min_runs = 3;
};

/// Repeats the trials in turns, so that a change of clock speed or load meets all of them alike. Returns a
/// Timing for each time of each trial. The caller has warmed them up.
std::vector<std::vector<Timing>> sample_in_turns(std::span<const Trial> trials, const Effort& effort,
                                                 const Progress& progress = {});

/// For one trial with one time.
Timing sample(const std::function<double()>& trial, const Effort& effort);

template <class Work>
double elapsed_ms(const Work& work) {
  const Stopwatch clock;
  work();
  return 1000 * clock.seconds();
}

}  // namespace cvocl::tools
