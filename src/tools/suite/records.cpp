#include "tools/suite/records.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <tuple>

#include "core/error.hpp"
#include "tools/csv.hpp"
#include "tools/suite/suite_json.hpp"

namespace cvocl::tools {
namespace {

// Two runs differ by more than the samples within either do, since clocks and memory placement change.
constexpr double kLeastChange = 0.10;

Timing timing_of(const Json& json) {
  return {json.at("median"), json.at("min"), json.at("max"), json.at("spread"), json.at("runs")};
}

void add_device(const Json& suite, std::vector<Record>& records) {
  const std::string device = fmt::format("{} ({})", suite.at("device").at("name").get<std::string>(),
                                         suite.at("device").at("platform").get<std::string>());
  const auto add_backends = [&](const char* section, const std::string& name, const std::string& input,
                                const Json& parent) {
    for (const auto& backend : parent.at("backends").items()) {
      records.push_back({device, section, name, input, backend.key(),
                         timing_of(backend.value().at("time_ms")), backend.value()});
    }
  };
  for (const Json& transfer : suite.value("transfers", Json::array())) {
    records.push_back({device, "transfers", transfer.at("name"), "", "opencl",
                       timing_of(transfer.at("time_ms")), transfer});
  }
  if (suite.contains("matmul")) {
    add_backends("matmul", "matmul", fmt::format("{0}x{0}", suite["matmul"].at("side").get<int>()),
                 suite["matmul"]);
  }
  for (const Json& filter : suite.value("filters", Json::array())) {
    add_backends("filters", filter.at("chain"), filter.at("input").at("description"), filter);
  }
}

bool has_one_device(const std::vector<Record>& records) {
  return std::ranges::all_of(records,
                             [&](const Record& record) { return record.device == records.front().device; });
}

bool is_beyond_noise(const Timing& before, const Timing& now) {
  const double noise = 2 * std::hypot(before.spread / before.median, now.spread / now.median);
  return std::abs(std::log(now.median / before.median)) > std::log1p(std::max(kLeastChange, noise));
}

}  // namespace

std::vector<Record> records_of(const Json& document) {
  std::vector<Record> records;
  for (const Json& suite : document.at("devices")) add_device(suite, records);
  return records;
}

std::vector<Record> read_records(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw IoError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  try {
    const Json document = parse_json(file);
    const int format = document.at("format");
    if (format == kBenchFormat) return records_of(document);
    throw IoError(fmt::format("{} has format {} and this cvocl reads {}; measure it again", path, format,
                              kBenchFormat));
  } catch (const IoError&) {
    throw;
  } catch (const std::exception& error) {
    throw IoError(fmt::format("{} is not a result of `cvocl bench --json`: {}", path, error.what()));
  }
}

std::string csv_of(const std::vector<Record>& records) {
  static constexpr std::array kDetails{
      "device_ms", "upload_ms", "download_ms", "total_ms", "copies", "speedup", "speedup_with_transfers",
      "gb_per_s",  "gflops",    "max_diff",    "ran_on"};
  std::string text =
      fmt::format("device,section,name,input,backend,median_ms,min_ms,max_ms,spread_ms,runs,{}\n",
                  fmt::join(kDetails, ","));
  for (const Record& record : records) {
    for (const std::string& field :
         {record.device, record.section, record.name, record.input, record.backend}) {
      text += csv_text(field) + ',';
    }
    const Timing& time = record.time;
    text += fmt::format("{:g},{:g},{:g},{:g},{}", time.median, time.min, time.max, time.spread, time.runs);
    for (const char* name : kDetails) {
      const Json detail = record.details.value(name, Json());
      text += ',';
      if (detail.is_number()) text += fmt::format("{:g}", detail.get<double>());
      if (detail.is_string()) text += csv_text(detail.get<std::string>());
    }
    text += '\n';
  }
  return text;
}

Changes changes_since(const std::vector<Record>& before, const std::vector<Record>& now) {
  const bool any_device = has_one_device(before) && has_one_device(now);
  const auto key = [](const Record& record) {
    return std::tie(record.section, record.name, record.input, record.backend);
  };
  Changes changes;
  for (const Record& record : now) {
    const auto old = std::ranges::find_if(before, [&](const Record& other) {
      return key(other) == key(record) && (any_device || other.device == record.device);
    });
    if (old == before.end()) continue;
    ++changes.compared;
    if (is_beyond_noise(old->time, record.time)) changes.beyond_noise.push_back({record, old->time});
  }
  return changes;
}

Json json_of(const Changes& changes) {
  Json list = Json::array();
  for (const auto& [now, before] : changes.beyond_noise) {
    list.push_back({{"device", now.device},
                    {"section", now.section},
                    {"name", now.name},
                    {"input", now.input},
                    {"backend", now.backend},
                    {"before_ms", before.median},
                    {"now_ms", now.time.median},
                    {"change", now.time.median > before.median ? "slower" : "faster"}});
  }
  return {{"compared", changes.compared}, {"changes", list}};
}

}  // namespace cvocl::tools
