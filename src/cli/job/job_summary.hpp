#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "cli/job/totals.hpp"
#include "jobs/files/time_spent.hpp"

namespace cvocl::cli {

/// Where each stage ran.
nlohmann::ordered_json stages_json(const ParsedChain& chain, const FrameReport& report);

/// Why an input that was filtered has left no file though it was to, or else nothing.
std::string reason_for_no_output(const ParsedChain& chain, const FileResult& result);

/// "wrote a.png (FACTS), filtered on PLACE"
std::string result_line(const FileTask& task, const FileResult& result, std::string_view facts,
                        std::string_view place);

/// Prints lines that end with a newline, or logs them where stdout carries a file.
void tell(std::string_view text, bool stdout_is_taken);

/// What became of a job's files, in words and as JSON.
class JobSummary {
 public:
  /// Only with `json` does it keep a record of each file.
  JobSummary(SharedRecipe recipe, bool json) : recipe_(std::move(recipe)), json_(json) {}

  void add_done(const FileTask& task, const FileResult& result);
  /// `status` is "skipped", "failed", "planned" or "interrupted".
  void add_other(const FileTask& task, const std::string& status, const std::string& reason);

  [[nodiscard]] std::size_t count(const std::string& status) const;
  /// "the CPU (cpu backend)", or "NVIDIA H200 (tuned backend)"; a stage that ran elsewhere is named.
  [[nodiscard]] std::string place() const;

  /// Two lines: the counts with the rate, and where the time went.
  [[nodiscard]] std::string text(double seconds) const;
  /// A dry run has no choice.
  void print_json(const std::optional<BackendChoice>& choice, double seconds, const Totals& totals = {});

 private:
  SharedRecipe recipe_;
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
  TimeSpent time_;
  /// As text, which takes a fraction of the memory of parsed JSON.
  std::vector<std::string> records_;
};

}  // namespace cvocl::cli
