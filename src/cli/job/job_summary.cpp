#include "cli/job/job_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/terminal/console.hpp"

namespace cvocl::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string dump(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json record_of(const FileTask& task, const std::string& status) {
  return {{"input", task.input},
          {"output", task.output.empty() ? Json() : Json(task.output)},
          {"status", status}};
}

}  // namespace

std::string failure_message(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::bad_alloc&) {
    return "out of memory; try fewer --jobs";
  } catch (const cv::Exception& error) {
    return "OpenCV failed in " + error.func + ": " + error.err;
  } catch (const std::exception& error) {
    return error.what();
  }
}

ExitStatus report_file_failure(const std::string& input, const std::exception_ptr& failure) {
  const std::string message = failure_message(failure);
  log_error(message.find(input) == std::string::npos ? input + ": " + message : message);
  try {
    std::rethrow_exception(failure);
  } catch (const DeviceError&) {
    return ExitStatus::device_unavailable;
  } catch (const std::exception&) {
    return ExitStatus::io_failed;
  }
}

void JobSummary::add_done(const FileTask& task, const FileResult& result) {
  const FrameReport& report = result.report;
  ++counts_["done"];
  decode_seconds_ += report.decode_seconds;
  filter_seconds_ += report.filter_seconds;
  encode_seconds_ += result.encode_seconds;
  Place& place = places_[report.device != nullptr ? report.device->index : -1];
  place = {report.device != nullptr ? report.device->name : "the CPU", report.backend, place.files + 1};
  Json stages = Json::array();
  for (std::size_t i = 0; i < chain_->size(); ++i) {
    const std::string& name = (*chain_)[i].filter.name;
    const RanOn ran_on = report.execution.stages[i];
    if (ran_on == RanOn::cpu && report.backend != Backend::cpu) stages_on_cpu_.insert(name);
    if (json_) stages.push_back({{"name", name}, {"ran_on", to_string(ran_on)}});
  }
  if (!json_) return;
  Json record = record_of(task, "done");
  record.update({{"width", result.output.width},
                 {"height", result.output.height},
                 {"channels", result.output.channels},
                 {"pages", result.pages},
                 {"backend", to_string(report.backend)},
                 {"device", report.device != nullptr ? Json(report.device->index) : Json()},
                 {"stages", stages},
                 {"strips", report.execution.strips},
                 {"warnings", result.warnings}});
  if (result.video) record["frames"] = result.video->frames;
  records_.push_back(dump(record));
  records_.back().shrink_to_fit();
}

void JobSummary::add_other(const FileTask& task, const std::string& status, const std::string& reason) {
  ++counts_[status];
  if (!json_) return;
  Json record = record_of(task, status);
  if (!reason.empty()) record[status == "failed" ? "error" : "reason"] = reason;
  records_.push_back(dump(record));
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
  const double percent = 100 / (decode_seconds_ + filter_seconds_ + encode_seconds_);
  const bool on_device = places_.rbegin()->first >= 0;
  return text +
         fmt::format(
             " in {:.2f} s, {:.1f} images/s, on {}\ntime: decode {:.0f}%, {} {:.0f}%, encode {:.0f}%\n",
             seconds, count("done") / seconds, place(), decode_seconds_ * percent,
             on_device ? "device" : "filter", filter_seconds_ * percent, encode_seconds_ * percent);
}

void JobSummary::print_json(const std::optional<BackendChoice>& choice, double seconds) {
  const double busy = std::max(decode_seconds_ + filter_seconds_ + encode_seconds_, 1e-9);
  Json devices = Json::array();
  for (const auto& [index, place] : places_) {
    if (index >= 0) devices.push_back({{"index", index}, {"name", place.name}, {"files", place.files}});
  }
  Json head{{"chain", to_string(*chain_)},
            {"backend", choice ? Json(to_string(choice->backend)) : Json()},
            {"reason", choice ? Json(choice->reason) : Json()},
            {"devices", devices},
            {"done", count("done")},
            {"skipped", count("skipped")},
            {"failed", count("failed")},
            {"seconds", seconds},
            {"images_per_second", count("done") > 0 ? count("done") / seconds : 0},
            {"time_share",
             {{"decode", decode_seconds_ / busy},
              {"device", filter_seconds_ / busy},
              {"encode", encode_seconds_ / busy}}}};
  for (const char* status : {"planned", "interrupted"}) {
    if (count(status) > 0) head[status] = count(status);
  }
  head["files"] = Json::array();

  // The records go into the last, empty list, one a line and in the order of their inputs.
  const std::string text = dump(head, 2);
  const std::size_t list_end = text.rfind(']');
  std::ranges::sort(records_);
  print(text.substr(0, list_end));
  for (const std::string& record : records_)
    print("\n    " + record + (&record == &records_.back() ? "\n  " : ","));
  print(text.substr(list_end) + "\n");
}

}  // namespace cvocl::cli
