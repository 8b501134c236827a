#include "cli/compare/compare_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "cli/terminal/table.hpp"
#include "tools/compare/findings.hpp"
#include "tools/wording.hpp"

namespace cvocl::cli {
namespace {

using tools::BackendResult;
using tools::time_text;

constexpr int kBarWidth = 24;

std::string bar(const BackendResult& row, double longest_ms) {
  const auto cells = [&](double ms) { return static_cast<int>(std::lround(ms / longest_ms * kBarWidth)); };
  const int compute = cells(row.compute.median);
  const int transfers = std::min(cells(row.total.median - row.compute.median), kBarWidth - compute);
  return styled(row.backend == Backend::tuned ? Style::green : Style::blue,
                compute > 0 ? repeated("█", compute) : "▏") +
         styled(Style::dim, repeated("░", transfers));
}

Cell speedup_cell(const BackendResult& row, std::optional<double> speedup) {
  if (speedup) return {tools::ratio_text(*speedup), *speedup > 1 ? Style::green : Style::yellow};
  if (row.backend == Backend::cpu || row.cpu_stages().empty()) return {};
  return {"on CPU", Style::yellow};
}

Cell pixels_cell(const BackendResult& row, bool wrong) {
  if (!row.difference) return {"reference", Style::dim};
  return {tools::difference_text(*row.difference), wrong ? Style::red : Style::plain};
}

std::string places_text(const BackendResult& row) {
  const std::vector<std::string> on_cpu = row.cpu_stages();
  if (on_cpu.empty()) return row.is_mapped ? "device, in mapped memory" : "device";
  if (on_cpu.size() == row.stages.size()) return "CPU";
  return fmt::format("device, but {} on the CPU", fmt::join(on_cpu, ", "));
}

std::string device_tables(const tools::DeviceComparison& comparison, double longest_ms, int cpu_threads) {
  Table times({"", ">compute", ">", ">speed-up", ">total", ">speed-up", "█ compute  ░ transfers", "pixels"});
  Table details({"", ">upload", ">by events", ">download", ">first run", ">runs", "ran on"});
  for (const BackendResult& row : comparison.rows) {
    const Cell name{std::string(to_string(row.backend)), Style::bold};
    const bool wrong = row.backend == Backend::tuned && !comparison.faults.empty();
    times.add({name,
               time_text(row.compute.median),
               {fmt::format("±{:.0f}%", 100 * row.compute.spread / row.compute.median), Style::dim},
               speedup_cell(row, row.speedup),
               time_text(row.total.median),
               speedup_cell(row, row.speedup_with_transfers),
               bar(row, longest_ms),
               comparison.checked.outputs.empty() ? Cell() : pixels_cell(row, wrong)});
    const std::string runs = std::to_string(row.compute.runs);
    if (row.backend == Backend::cpu) {
      details.add({name.text, "", "", "", time_text(row.first_run_ms), runs,
                   fmt::format("CPU, {} thread{}", cpu_threads, cpu_threads == 1 ? "" : "s")});
    } else {
      details.add({name.text,
                   time_text(row.upload.median),
                   time_text(row.by_events.median),
                   time_text(row.download.median),
                   time_text(row.first_run_ms),
                   runs,
                   {places_text(row), row.cpu_stages().empty() ? Style::plain : Style::yellow}});
    }
  }
  return fmt::format(
      "{}\n{}\n{}{}\n", times.text(), details.text(), checked_tables(comparison.checked),
      styled(comparison.faults.empty() ? Style::bold : Style::red, tools::verdict(comparison)));
}

}  // namespace

std::string checked_tables(const tools::Checked& checked) {
  std::string text;
  for (const tools::TextRows& rows : tools::tables_of(checked)) {
    Table table(rows.front());
    for (std::size_t i = 1; i < rows.size(); ++i) table.add({rows[i].begin(), rows[i].end()});
    text += table.text() + "\n";
  }
  return text;
}

std::string compare_tables(const tools::Comparison& comparison) {
  // One scale for all devices, so that their bars can be compared.
  double longest_ms = 0;
  for (const auto& device : comparison.devices) {
    for (const BackendResult& row : device.rows) longest_ms = std::max(longest_ms, row.total.median);
  }
  std::string text;
  for (const auto& device : comparison.devices) {
    if (comparison.devices.size() > 1) text += fmt::format("\ndevice {}: ", device.device.index);
    text += tools::device_text(device.device) + "\n\n";
    text += device_tables(device, longest_ms, comparison.cpu_threads);
  }
  return text;
}

}  // namespace cvocl::cli
