#include "tools/suite/suite_tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "tools/wording.hpp"

namespace cvocl::tools {
namespace {

using Suites = std::span<const SuiteResult>;
using Row = std::vector<std::string>;

std::string device_label(const SuiteResult& suite) {
  return fmt::format("device {}", suite.device.index);
}

/// A single device needs none.
std::string label_among(Suites suites, const SuiteResult& suite) {
  return suites.size() > 1 ? device_label(suite) : "";
}

void drop_empty_columns(TextTable& table) {
  for (auto column = static_cast<int>(table.rows.front().size()) - 1; column >= 0; --column) {
    if (std::all_of(table.rows.begin() + 1, table.rows.end(),
                    [&](const Row& row) { return row[column].empty(); })) {
      for (Row& row : table.rows) row.erase(row.begin() + column);
    }
  }
}

TextTable transfer_table(Suites suites) {
  TextTable table{"Transfers and launches", {{""}}};
  for (const Transfer& transfer : suites.front().transfers) table.rows.push_back({transfer.name});
  for (const SuiteResult& suite : suites) {
    table.rows.front().push_back(">" + label_among(suites, suite));
    for (std::size_t i = 0; i < suite.transfers.size(); ++i) {
      const Transfer& transfer = suite.transfers[i];
      table.rows[i + 1].push_back(transfer.bytes == 0
                                      ? time_text(transfer.time.median)
                                      : figure_text(transfer.gigabytes_per_second()) + " GB/s");
    }
  }
  table.notes = {"Rates count one direction: a copy reads that much and also writes it."};
  return table;
}

TextTable matmul_table(Suites suites) {
  TextTable table{"Matrix product in single precision",
                  {{"", ">size", ">push", ">compute", ">by events", ">pull", ">GFLOP/s", ">speed-up",
                    ">with transfers", ">error"}}};
  int cpu_side = 0;
  for (const SuiteResult& suite : suites) {
    const MatmulResult& result = suite.matmul.value();
    const std::string size = std::to_string(result.side);
    const auto row = [&](const std::string& name, const MatmulResult::OnDevice& run, bool with_transfers) {
      return Row{name,
                 size,
                 with_transfers ? time_text(result.push.median) : "",
                 time_text(run.compute.median),
                 time_text(run.by_events.median),
                 with_transfers ? time_text(result.pull.median) : "",
                 figure_text(result.gflops(run.compute)),
                 ratio_text(result.cpu.median / run.compute.median),
                 with_transfers ? ratio_text(result.cpu.median / result.total.median) : "",
                 fmt::format("{:.1e}{}", run.error, run.error <= kMatmulTolerance ? "" : " WRONG")};
    };
    if (std::exchange(cpu_side, result.side) != result.side) {
      table.rows.push_back({"cpu", size, "", time_text(result.cpu.median), "", "",
                            figure_text(result.gflops(result.cpu)), "", "", ""});
    }
    table.rows.push_back(row(suites.size() > 1 ? device_label(suite) : "OpenCL", result.opencl, true));
    if (!result.cublas) continue;
    table.rows.push_back(row("cuBLAS", *result.cublas, false));
    table.notes.push_back(fmt::format("OpenCL reaches {:.0f}% of cuBLAS's rate.",
                                      100 * result.cublas->compute.median / result.opencl.compute.median));
  }
  table.notes.push_back(fmt::format(
      "The error is the largest difference from the CPU, over the largest element; {:g} is allowed.",
      kMatmulTolerance));
  return table;
}

/// Rows of filter results, whatever they have in common.
class FilterTable {
 public:
  explicit FilterTable(std::string title)
      : table_{std::move(title),
               {{"", "", "input", ">OpenCV", ">cpu", ">umat", ">NPP", ">tuned", ">copy", ">copies", ">vs cpu",
                 ">vs umat", ">vs best", "pixels"}}} {}

  void add(const std::string& name, const std::string& device, const FilterResult& result, Clock clock) {
    const double tuned = result.tuned.ms(clock);
    const auto time = [&](const std::optional<PeerResult>& peer) {
      return peer ? time_text(peer->ms(clock)) : "";
    };
    const auto gain = [&](const std::optional<PeerResult>& peer) {
      return peer ? ratio_text(peer->ms(clock) / tuned) : "";
    };
    const bool fell_back = result.umat && result.umat->ran_on_cpu;
    if (fell_back) marks_.insert("† ran on the CPU, wholly or in part.");
    if (!result.npp_is_peer)
      marks_.insert("§ finds other edges than OpenCV, so it does not count as a peer.");
    if (result.opencv) marks_.insert("OpenCV: its stock CPU code, where cpu has quicker loops of its own.");
    if (result.npp) {
      npp_pixels_.push_back(fmt::format("{} {:.2g}", name, result.npp->mean_difference));
    }
    const std::string shape = to_string(result.input);
    const std::string type = shape.substr(shape.find(' ') + 1);
    const std::string pixels = result.tuned.difference ? difference_text(*result.tuned.difference) : "";
    table_.rows.push_back(
        {name, device, type.substr(0, type.find(" 8-bit")), time(result.opencv), time(result.cpu),
         (fell_back ? "† " : "") + time(result.umat), (result.npp_is_peer ? "" : "§ ") + time(result.npp),
         time_text(tuned), time(result.copy), figure_text(tuned / result.copy.ms(clock)), gain(result.cpu),
         gain(result.umat), result.umat ? ratio_text(result.best_peer_ms(clock).value() / tuned) : "",
         result.within_tolerance ? pixels : "WRONG: " + pixels});
  }

  void add(const std::string& device, const Means& means) {
    table_.rows.push_back({fmt::format("geometric mean of {}", means.filters), device, "", "", "", "", "", "",
                           "", "", ratio_text(means.over_cpu), ratio_text(means.over_umat),
                           ratio_text(means.over_best_peer), ""});
  }

  TextTable finish() && {
    table_.notes.assign(marks_.begin(), marks_.end());
    if (npp_pixels_.empty()) {
      // With no NPP, the best peer is umat.
      for (Row& row : table_.rows) row.erase(row.end() - 2);
    } else {
      table_.notes.push_back(
          fmt::format("NPP's mean difference from the CPU, in levels: {}.", fmt::join(npp_pixels_, "; ")));
    }
    drop_empty_columns(table_);
    return std::move(table_);
  }

 private:
  TextTable table_;
  std::set<std::string> marks_;
  std::vector<std::string> npp_pixels_;
};

TextTable size_table(Suites suites, cv::Size size) {
  FilterTable table("Filters at " + size_text(size) + ", data on the device");

  const auto add_rows = [&](bool in_means) {
    for (std::size_t filter = 0; filter < suites.front().filters.size(); ++filter) {
      for (const SuiteResult& suite : suites) {
        for (const FilterResult& result : suite.filters[filter]) {
          if (result.input.size() != size || result.filter.in_means != in_means) continue;
          table.add(result.filter.chain, label_among(suites, suite), result, suite.clock);
        }
      }
    }
  };
  add_rows(true);
  for (const SuiteResult& suite : suites) {
    if (const std::optional<Means> means = means_of(suite.at(size), suite.clock))
      table.add(label_among(suites, suite), *means);
  }
  add_rows(false);
  return std::move(table).finish();
}

TextTable chain_table(Suites suites, const std::vector<cv::Size>& sizes) {
  FilterTable table(suites.front().filters.front().front().filter.chain + ", data on the device");
  for (const cv::Size size : sizes) {
    for (const SuiteResult& suite : suites) {
      for (const FilterResult& result : suite.at(size)) {
        table.add(size_text(size), label_among(suites, suite), result, suite.clock);
      }
    }
  }
  return std::move(table).finish();
}

TextTable sweep_table(Suites suites, const std::vector<cv::Size>& sizes) {
  TextTable table{"Speed-up of tuned over the CPU, with transfers", {{"", ""}}};
  for (const cv::Size size : sizes) table.rows.front().push_back(">" + size_text(size));
  table.rows.front().emplace_back("OpenCL wins from");
  const auto add_row = [&](std::string name, const SuiteResult& suite, const auto& ratio_at,
                           std::string last = "") {
    Row& row = table.rows.emplace_back(Row{std::move(name), label_among(suites, suite)});
    for (const cv::Size size : sizes) {
      const std::optional<double> ratio = ratio_at(size);
      row.push_back(ratio ? ratio_text(ratio) : "");
    }
    row.push_back(std::move(last));
  };
  const std::string over_stock = "  over stock OpenCV";
  bool any_own_loops = false;
  bool any_mapped = false;
  for (std::size_t filter = 0; filter < suites.front().filters.size(); ++filter) {
    for (const SuiteResult& suite : suites) {
      const std::vector<FilterResult>& sweep = suite.filters[filter];
      if (!sweep.front().cpu) continue;
      any_mapped |= sweep.front().tuned.is_mapped;
      const auto ratios = [&sweep](auto ratio_of) {
        return [&sweep, ratio_of](cv::Size size) {
          const auto found =
              std::ranges::find(sweep, size, [](const FilterResult& result) { return result.input.size(); });
          return found == sweep.end() ? std::nullopt : ratio_of(*found);
        };
      };
      const std::optional<cv::Size> from = wins_from(sweep);
      add_row(sweep.front().filter.chain, suite,
              ratios([](const FilterResult& result) { return speedup_with_transfers(result, result.tuned); }),
              from ? size_text(*from) : "none of these");
      if (!sweep.front().opencv) continue;
      add_row(over_stock, suite, ratios(speedup_over_opencv));
      any_own_loops |= sweep.front().filter.in_means;
    }
  }
  for (const SuiteResult& suite : suites) {
    const auto means = [&suite](double Means::*which) {
      return [&suite, which](cv::Size size) {
        const std::optional<Means> found = means_of(suite.at(size), suite.clock);
        return found ? std::optional(*found.*which) : std::nullopt;
      };
    };
    const std::optional<Means> largest = means_of(suite.at(suite.sizes.back()), suite.clock);
    if (!largest) continue;
    add_row(fmt::format("geometric mean of {}", largest->filters), suite,
            means(&Means::over_cpu_with_transfers));
    if (any_own_loops) add_row(over_stock, suite, means(&Means::over_opencv_with_transfers));
  }
  if (any_mapped) {
    table.notes.emplace_back(
        "Where a device shares the host's memory, tuned maps each frame as a job does, and copies none.");
  }
  drop_empty_columns(table);
  return table;
}

}  // namespace

std::vector<TextTable> suite_tables(Suites suites, bool every_size) {
  std::vector<TextTable> tables;
  const SuiteResult& first = suites.front();
  if (!first.transfers.empty()) tables.push_back(transfer_table(suites));
  if (first.matmul) tables.push_back(matmul_table(suites));
  if (first.filters.empty()) return tables;

  // A GPU's default sizes go on where a CPU's end.
  const auto& sizes = std::ranges::max_element(suites, {}, [](const SuiteResult& suite) {
                        return suite.sizes.size();
                      })->sizes;
  if (first.filters.size() == 1) {
    tables.push_back(chain_table(suites, sizes));
  } else {
    for (const cv::Size size : sizes) {
      const bool largest =
          std::ranges::any_of(suites, [&](const SuiteResult& suite) { return suite.sizes.back() == size; });
      if (every_size || sizes.size() <= 2 || largest) tables.push_back(size_table(suites, size));
    }
  }
  tables.back().notes.emplace_back(
      "copies: tuned's time over that of a device copy. vs: how many times faster tuned is.");
  tables.push_back(sweep_table(suites, sizes));
  std::erase_if(tables, [](const TextTable& table) { return table.rows.size() == 1; });
  return tables;
}

}  // namespace cvocl::tools
