#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "jobs/files/file_job.hpp"

namespace cvocl::cli {

/// Where each stage ran.
nlohmann::ordered_json stages_json(const ParsedChain& chain, const FrameReport& report);

/// "wrote a.png (FACTS), filtered on PLACE". An empty `output` was discarded.
std::string result_line(const std::string& input, const std::string& output, std::string_view facts,
                        std::string_view place);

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
