#pragma once

// A whole job of stills on each backend, with the codecs and OpenCL's start-up.

#include <array>
#include <exception>
#include <map>
#include <set>

#include "jobs/files/time_spent.hpp"
#include "tools/json.hpp"

namespace cvocl::tools {

struct JobRow {
  Backend backend = Backend::cpu;
  /// Of each run.
  std::vector<double> seconds;
  std::size_t done = 0;
  TimeSpent time;
  std::set<std::string> stages_on_cpu;
  /// Why the backend did not do what the others did.
  std::string problem;
  /// Over the CPU. It counts only for the same files, with every stage on the device.
  std::optional<double> speedup;

  [[nodiscard]] bool ran() const { return done > 0; }
  [[nodiscard]] double median_seconds() const { return summarize(seconds).median; }
  [[nodiscard]] double rate() const { return ran() ? done / median_seconds() : 0; }
};

struct JobRace {
  std::vector<ocl::DeviceInfo> devices;
  std::array<JobRow, 3> rows{{{Backend::cpu}, {Backend::umat}, {Backend::tuned}}};
  /// The inputs that tuned, which can run every chain, failed on.
  std::map<std::string, std::exception_ptr> failures;
};

/// The backends take turns, and `tuned` writes last. No driver may be loaded yet, since that is timed too.
JobRace race_job(FileJob job, std::span<const FileTask> tasks, int runs,
                 const std::function<void()>& file_done);

/// One sentence on who wins.
std::string verdict(const JobRace& race);

/// The rows, by their backends' names.
Json json_of(const JobRace& race);

}  // namespace cvocl::tools
