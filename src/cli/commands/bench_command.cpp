#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/commands/bench_operands.hpp"
#include "cli/side_files.hpp"
#include "cli/stored_tuning.hpp"
#include "cli/terminal/activity_bar.hpp"
#include "cli/terminal/table.hpp"
#include "io/output_file.hpp"
#include "io/still.hpp"
#include "tools/report/report.hpp"
#include "tools/suite/records.hpp"
#include "tools/suite/suite_json.hpp"
#include "tools/suite/suite_tables.hpp"
#include "tools/wording.hpp"

namespace cvocl::cli {
namespace {

std::string table_text(const tools::TextTable& content) {
  Table table(content.rows.front());
  for (std::size_t i = 1; i < content.rows.size(); ++i) {
    std::vector<Cell> row;
    for (const std::string& cell : content.rows[i]) {
      const bool mean = content.rows[i].front().starts_with("geometric mean");
      row.emplace_back(cell, cell.find("WRONG") != std::string::npos ? Style::red
                             : mean                                  ? Style::bold
                                                                     : Style::plain);
    }
    table.add(std::move(row));
  }
  std::string text = fmt::format("\n{}\n{}", styled(Style::bold, content.title), table.text());
  for (const std::string& note : content.notes) text += "  " + styled(Style::dim, wrapped(note, "  ")) + "\n";
  return text;
}

std::string changes_text(const std::string& baseline, const tools::Changes& changes, bool several_devices) {
  Table table({"", "", "", "", ">before", ">now", ""});
  for (const auto& [now, before] : changes.beyond_noise) {
    const double ratio = now.time.median / before.median;
    table.add({several_devices ? now.device : "", now.name, now.input, now.backend,
               tools::time_text(before.median), tools::time_text(now.time.median),
               ratio > 1 ? Cell(tools::ratio_text(ratio) + " slower", Style::red)
                         : Cell(tools::ratio_text(1 / ratio) + " faster", Style::green)});
  }
  const std::string title = fmt::format("Since {}, {} of {} times changed beyond the noise", baseline,
                                        changes.beyond_noise.size(), changes.compared);
  return fmt::format("\n{}\n{}", styled(Style::bold, title), table.text());
}

std::string suites_text(const Options& options, const std::string& image,
                        const std::vector<tools::SuiteResult>& suites) {
  std::string text;
  for (const tools::SuiteResult& suite : suites) {
    text += fmt::format("device {}: {}\n", suite.device.index, tools::device_text(suite.device));
    for (const std::string& note : suite.notes) text += "  " + styled(Style::yellow, note) + "\n";
  }
  text += fmt::format("{} CPU threads · {}median times{}\n", suites.front().cpu_threads,
                      suites.front().filters.empty() ? "" : image + ", mirror-tiled · ",
                      options.clock == "events" ? ", by events for filters on the device" : "");
  for (const tools::TextTable& table : tools::suite_tables(suites, options.verbose))
    text += table_text(table);
  return text;
}

}  // namespace

ExitStatus bench_command(const Options& options) {
  tools::SuiteRequest request{.sizes = options.sizes,
                              .matrix_side = options.matrix_side,
                              .cuda_module = options.cuda_module,
                              .keep_pictures = !options.report.empty()};
  if (!options.clock.empty())
    request.clock = options.clock == "host" ? tools::Clock::host : tools::Clock::events;
  const BenchOperands operands = bench_operands(options, {"transfers", "matmul", "filters"});
  const auto wanted = [&](const char* section) {
    return options.only.empty() ? !operands.own_chains : std::ranges::count(options.only, section) > 0;
  };
  request.transfers = wanted("transfers");
  request.matmul = wanted("matmul");
  request.filters = operands.filters;
  if (request.sizes.empty() && operands.size) request.sizes = {*operands.size};
  std::vector<std::string> files = operands.files;
  files.insert(files.end(), {options.baseline, options.cuda_module});
  refuse_overwriting({options.report}, files);
  const std::vector<tools::Record> baseline =
      options.baseline.empty() ? std::vector<tools::Record>() : tools::read_records(options.baseline);
  const std::string& image = operands.image;
  if (!request.filters.empty()) request.image = read_still(image).pixels;

  const std::vector<ocl::DeviceInfo> devices = ocl::select_devices(options.device);
  std::vector<tools::SuiteResult> suites;
  for (const ocl::DeviceInfo& device : devices) {
    request.options = {!options.no_fuse, stored_tuning(device)};
    ActivityBar bar(!options.quiet);
    request.progress = bar.part(suites.size(), devices.size());
    suites.push_back(tools::run_suite(device, request));
  }

  tools::Json document = tools::json_of(suites);
  document.update({{"cvocl", CVOCL_VERSION}, {"image", image}});
  const std::vector<tools::Record> records = tools::records_of(document);
  std::string changes;
  if (!options.baseline.empty()) {
    const tools::Changes found = tools::changes_since(baseline, records);
    if (found.compared == 0)
      log_warning(options.baseline + " has none of these measurements; use the same options");
    document["baseline"] = tools::json_of(found);
    changes = changes_text(options.baseline, found, suites.size() > 1);
  }
  if (options.json) {
    print_json(document);
  } else if (options.csv) {
    print(tools::csv_of(records));
    if (!changes.empty()) log_info(changes);
  } else {
    print(suites_text(options, image, suites) + changes);
  }
  if (!options.report.empty()) {
    write_text_file(options.report, tools::bench_page(image, suites));
    log_info("wrote " + options.report);
  }
  if (std::ranges::all_of(suites, &tools::SuiteResult::within_tolerance)) return ExitStatus::done;
  log_error("some results are out of tolerance; `cvocl doctor` checks every filter");
  return ExitStatus::wrong_pixels;
}

}  // namespace cvocl::cli
