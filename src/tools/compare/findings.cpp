#include "tools/compare/findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "tools/wording.hpp"

namespace cvocl::tools {
namespace {

enum class Outcome { loses, ties, wins };

Outcome race(const Timing& ours, const Timing& theirs) {
  if (std::abs(std::log(theirs.median / ours.median)) <= doubt_between(ours, theirs)) return Outcome::ties;
  return ours.median < theirs.median ? Outcome::wins : Outcome::loses;
}

std::string speed_verdict(const BackendResult& cpu, const BackendResult& best) {
  const std::string_view name = to_string(best.backend);
  const double alone = cpu.compute.median / best.compute.median;
  const double whole = cpu.compute.median / best.total.median;
  const bool computes_faster = race(best.compute, cpu.compute) == Outcome::wins;
  switch (race(best.total, cpu.compute)) {
    case Outcome::wins:
      return fmt::format("{} wins: {} faster than the CPU, {} with transfers", name, ratio_text(alone),
                         ratio_text(whole));
    case Outcome::ties:
      if (!computes_faster) return fmt::format("A tie: {} and the CPU are level within the noise", name);
      return fmt::format("A tie: {} computes {} faster than the CPU, and transfers use that up", name,
                         ratio_text(alone));
    default:
      if (!computes_faster) {
        return fmt::format("The CPU wins: {} faster than {} with its transfers", ratio_text(1 / whole), name);
      }
      return fmt::format("The CPU wins by {} once transfers count, though {} computes {} faster",
                         ratio_text(1 / whole), name, ratio_text(alone));
  }
}

Json json_of(const StageResult& stage) {
  Json json{{"name", stage.name}, {"ran_on", to_string(stage.ran_on)}};
  if (stage.difference) {
    json.update(tools::json_of(*stage.difference));
    json["tolerance"] = stage.tolerance.levels;
    json["within_tolerance"] = stage.difference->within_tolerance;
  }
  return json;
}

Json json_of(const BackendResult& row, int cpu_threads) {
  Json json{{"compute_ms", tools::json_of(row.compute)}, {"first_run_ms", row.first_run_ms}};
  if (row.backend == Backend::cpu) {
    json["threads"] = cpu_threads;
    return json;
  }
  json.update({{"total_ms", tools::json_of(row.total)},
               {"device_ms", row.by_events.median},
               {"upload_ms", row.upload.median},
               {"download_ms", row.download.median},
               {"speedup", or_null(row.speedup)},
               {"speedup_with_transfers", or_null(row.speedup_with_transfers)},
               {"memory_mapped", row.is_mapped},
               {"is_reference", !row.difference}});
  json.update(tools::json_of(row.difference.value_or(Difference())));
  for (const StageResult& stage : row.stages) json["stages"].push_back(json_of(stage));
  return json;
}

Json json_of(const DeviceComparison& comparison, int cpu_threads) {
  Json json{{"device", tools::json_of(comparison.device)}, {"device_open_ms", comparison.open_ms}};
  for (const BackendResult& row : comparison.rows) {
    json["backends"][std::string(to_string(row.backend))] = json_of(row, cpu_threads);
  }
  json["checked"] = tools::json_of(comparison.checked);
  json["faults"] = comparison.faults;
  json["verdict"] = verdict(comparison);
  return json;
}

}  // namespace

std::string verdict_on_faults(const std::vector<std::string>& faults, const Checked& checked) {
  return fmt::format("tuned gives wrong pixels{}: {}.", checked.columns.empty() ? "" : " or numbers",
                     fmt::join(faults, "; "));
}

std::string verdict(const DeviceComparison& comparison) {
  if (!comparison.faults.empty()) {
    return verdict_on_faults(comparison.faults, comparison.checked);
  }
  const BackendResult& tuned = comparison.tuned();
  const BackendResult* cpu = comparison.row(Backend::cpu);
  if (cpu == nullptr) {
    return fmt::format("The chain takes {}, {} with transfers; --against CHAIN adds a CPU baseline.",
                       time_text(tuned.compute.median), time_text(tuned.total.median));
  }
  // Transfers are alike for both, so their noise must not pick the winner.
  const BackendResult* best = tuned.speedup ? &tuned : nullptr;
  const BackendResult* umat = comparison.row(Backend::umat);
  if (umat != nullptr && umat->speedup &&
      (best == nullptr || race(umat->compute, best->compute) == Outcome::wins)) {
    best = umat;
  }
  if (best == nullptr)
    return "Neither OpenCL backend ran wholly on the device, so there is no speed-up to show.";
  const Checked& checked = comparison.checked;
  const bool same_result = best->difference && best->difference->differing_share == 0;
  std::string_view pixels =
      same_result && checked.has_identical_pixels() ? "; identical pixels" : "; pixels within tolerance";
  if (best == umat && !same_result) pixels = "; umat's pixels differ";
  if (checked.outputs.empty() && !checked.columns.empty()) pixels = "";
  const auto is_checked = [](const CheckedColumn& column) { return column.reference.has_value(); };
  return fmt::format(
      "{}{}{}.", speed_verdict(*cpu, *best), pixels,
      std::ranges::any_of(checked.columns, is_checked) ? "; tuned's numbers within tolerance" : "");
}

Json json_of(const Comparison& comparison) {
  Json json = json_of(comparison.devices.front(), comparison.cpu_threads);
  json["within_tolerance"] = comparison.within_tolerance();
  if (comparison.devices.size() > 1) {
    for (const DeviceComparison& device : comparison.devices) {
      json["devices"].push_back(json_of(device, comparison.cpu_threads));
    }
  }
  return json;
}

}  // namespace cvocl::tools
