#include "cli/job/job_summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/terminal/console.hpp"
#include "io/printable.hpp"
#include "tools/json.hpp"

namespace cvocl::cli {
namespace {

using tools::Json;
using tools::json_text;

Json record_of(const FileTask& task, const std::string& status) {
  std::vector<std::string> files;
  for (const OutputName& output : task.outputs) {
    std::ranges::copy(output.is_foreseen_whole || !output.name.has_fields() ? output.files()
                                                                            : std::vector{output.name.text()},
                      std::back_inserter(files));
  }
  Json record{{"input", task.input},
              {"output", files.empty() ? Json() : Json(files.back())},
              {"outputs", files},
              {"status", status}};
  if (!task.joined.empty()) record["joined"] = task.joined;
  return record;
}

}  // namespace

Json stages_json(const ParsedChain& chain, const FrameReport& report) {
  Json stages = Json::array();
  for (std::size_t i = 0; i < std::min(chain.size(), report.stages.size()); ++i) {
    stages.push_back({{"name", chain[i].filter.name}, {"ran_on", to_string(report.stages[i])}});
  }
  return stages;
}

std::string reason_for_no_output(const ParsedChain& chain, const FileResult& result) {
  if (!result.written.empty()) return "";
  if (result.existing > 0) return "its output exists";
  return !result.kept_any && has_step(chain, Filter::Role::keep) ? "keep passes over it" : "";
}

std::string result_line(const FileTask& task, const FileResult& result, std::string_view facts,
                        std::string_view place) {
  std::vector<std::string> names;
  std::ranges::transform(result.written, std::back_inserter(names), output_title);
  const std::string deed = !names.empty() ? fmt::format("wrote {}", fmt::join(names, ", "))
                           : task.outputs.empty() || !task.output().empty()
                               ? "measured " + input_title(task.input)
                               : "discarded the result of " + task.input;
  return fmt::format("{} ({}), filtered on {}", printable_line(deed), facts, place);
}

void tell(std::string_view text, bool stdout_is_taken) {
  stdout_is_taken ? log_info(trimmed(text)) : print(text);
}

void JobSummary::add_done(const FileTask& task, const FileResult& result) {
  const FrameReport& report = result.report;
  ++counts_["done"];
  time_.add(result);
  Place& place = places_[report.device != nullptr ? report.device->index : -1];
  place = {report.device != nullptr ? report.device->name : "the CPU", report.backend, place.files + 1};
  stages_on_cpu_.merge(report.stages_on_cpu(recipe_->chain()));
  if (!json_) return;
  Json record = record_of(task, "done");
  record.update({{"output", result.written.empty() ? Json() : Json(result.written.back())},
                 {"outputs", result.written},
                 {"width", result.output.width},
                 {"height", result.output.height},
                 {"channels", result.output.channels},
                 {"pages", result.pages},
                 {"backend", to_string(report.backend)},
                 {"device_index", report.device != nullptr ? Json(report.device->index) : Json()},
                 {"stages", stages_json(recipe_->chain(), report)},
                 {"decoded_on", to_string(result.report.decoded_on)},
                 {"encoded_on", to_string(result.encoded_on)},
                 {"strips", report.strips},
                 {"warnings", result.warnings}});
  if (result.video) record["frames"] = result.video->frames;
  records_.push_back(json_text(record));
  records_.back().shrink_to_fit();
}

void JobSummary::add_other(const FileTask& task, const std::string& status, const std::string& reason) {
  ++counts_[status];
  if (!json_) return;
  Json record = record_of(task, status);
  if (!reason.empty()) record[status == "failed" ? "error" : "reason"] = reason;
  records_.push_back(json_text(record));
}

std::size_t JobSummary::count(const std::string& status) const {
  const auto found = counts_.find(status);
  return found == counts_.end() ? 0 : found->second;
}

std::string JobSummary::place() const {
  std::vector<std::string> parts;
  for (const auto& [index, place] : places_) {
    std::string detail = fmt::format("{} backend", to_string(place.backend));
    if (places_.size() > 1) detail += fmt::format(", {} of the images", place.files);
    if (index >= 0 && !stages_on_cpu_.empty())
      detail += fmt::format("; {} on the CPU", fmt::join(stages_on_cpu_, ", "));
    parts.push_back(fmt::format("{} ({})", place.name, detail));
  }
  return fmt::format("{}", fmt::join(parts, " and "));
}

std::string JobSummary::text(double seconds) const {
  std::string text =
      fmt::format("{} done, {} skipped, {} failed", count("done"), count("skipped"), count("failed"));
  if (count("interrupted") > 0) text += fmt::format(", {} left", count("interrupted"));
  if (count("done") == 0) return text + "\n";
  return text + fmt::format(" in {:.2f} s, {:.1f} images/s, on {}\ntime: {}\n", seconds,
                            count("done") / seconds, place(), time_.text());
}

void JobSummary::print_json(const std::optional<BackendChoice>& choice, double seconds,
                            const Totals& totals) {
  Json devices = Json::array();
  for (const auto& [index, place] : places_) {
    if (index >= 0) devices.push_back({{"index", index}, {"name", place.name}, {"files", place.files}});
  }
  Json head{{"chain", to_string(recipe_->chain())},
            {"backend", choice ? Json(to_string(choice->backend)) : Json()},
            {"reason", choice ? Json(choice->reason) : Json()},
            {"devices", devices},
            {"done", count("done")},
            {"skipped", count("skipped")},
            {"failed", count("failed")},
            {"seconds", seconds},
            {"images_per_second", count("done") > 0 ? count("done") / seconds : 0},
            {"time_share", tools::shares_json(time_)}};
  for (const char* status : {"planned", "interrupted"}) {
    if (count(status) > 0) head[status] = count(status);
  }
  if (choice && recipe_->wiring().options.numbers) head["totals"] = totals.json();
  head["files"] = Json::array();

  // The records go into the last, empty list, one a line and in the order of their inputs.
  const std::string text = json_text(head, 2);
  const std::size_t list_end = text.rfind(']');
  std::ranges::sort(records_);
  print(text.substr(0, list_end));
  for (const std::string& record : records_)
    print("\n    " + record + (&record == &records_.back() ? "\n  " : ","));
  print(text.substr(list_end) + "\n");
}

}  // namespace cvocl::cli
