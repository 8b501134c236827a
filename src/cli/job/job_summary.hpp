#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "cli/exit_status.hpp"
#include "pipeline/files/file_job.hpp"

namespace cvocl::cli {

std::string failure_message(const std::exception_ptr& failure);
/// Logs why one file of several failed, with its name, and returns the job's status for that.
ExitStatus report_file_failure(const std::string& input, const std::exception_ptr& failure);

/// What became of a job's files, in words and as JSON.
class JobSummary {
 public:
  /// Only with `json` does it keep a record of each file.
  JobSummary(SharedChain chain, bool json) : chain_(std::move(chain)), json_(json) {}

  void add_done(const FileTask& task, const FileResult& result);
  /// `status` is "skipped", "failed", "planned" or "interrupted".
  void add_other(const FileTask& task, const std::string& status, const std::string& reason);

  [[nodiscard]] std::size_t count(const std::string& status) const;
  /// "the CPU (cpu backend)", or "NVIDIA H200 (tuned backend)"; a stage that ran elsewhere is named.
  [[nodiscard]] std::string place() const;
  [[nodiscard]] const std::set<std::string>& stages_on_cpu() const { return stages_on_cpu_; }

  /// Two lines: the counts with the rate, and where the time went.
  [[nodiscard]] std::string text(double seconds) const;
  /// A dry run has no choice.
  void print_json(const std::optional<BackendChoice>& choice, double seconds);

 private:
  SharedChain chain_;
  bool json_;
  std::map<std::string, std::size_t> counts_;
  /// How many files each backend did on each device, by the device's index. The CPU's is -1.
  struct Place {
    std::string name;
    Backend backend = Backend::cpu;
    std::size_t files = 0;
  };
  std::map<int, Place> places_;
  /// Of umat or tuned.
  std::set<std::string> stages_on_cpu_;
  double decode_seconds_ = 0;
  double filter_seconds_ = 0;
  double encode_seconds_ = 0;
  /// As text, which takes a fraction of the memory of parsed JSON.
  std::vector<std::string> records_;
};

}  // namespace cvocl::cli
