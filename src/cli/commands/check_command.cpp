#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/terminal/console.hpp"
#include "ocl/build_error.hpp"
#include "tools/doctor/kernel_check.hpp"
#include "tools/json.hpp"

namespace cvocl::cli {
namespace {

using tools::Json;

struct Verdict {
  ExitStatus status;
  const char* words;
  std::string error;
};

Verdict verdict_on(const tools::DeviceCheck& check) {
  try {
    if (check.failure) std::rethrow_exception(check.failure);
  } catch (const ocl::BuildError& error) {
    return {ExitStatus::wrong_usage, "does not compile", error.what()};
  } catch (const DeviceError& error) {
    return {ExitStatus::device_unavailable, "does not run", error.what()};
  }
  if (std::ranges::any_of(check.findings, &tools::DeviceCheck::Finding::serious)) {
    return {ExitStatus::wrong_pixels, "doubtful pixels"};
  }
  return {ExitStatus::done, "ok"};
}

/// One check for each kernel of a file that has several, unless one is named.
std::vector<ParsedChain> chains_to_check(const std::string& text) {
  const ParsedChain chain = parse_chain(text, {.allow_missing = true});
  const Filter& filter = chain.back().filter;
  if (filter.params.empty() || filter.params.front().name != "kernel" || !filter.params.front().required())
    return {chain};
  std::vector<ParsedChain> chains;
  for (const std::string& kernel : filter.params.front().choices) {
    chains.push_back(parse_chain(fmt::format("{}:kernel={}", text, kernel), {.allow_missing = true}));
  }
  return chains;
}

Json json_of(const tools::KernelCheck& check) {
  Json devices = Json::array();
  for (const tools::DeviceCheck& result : check.devices) {
    const Verdict verdict = verdict_on(result);
    Json findings = Json::array();
    for (const auto& finding : result.findings)
      findings.push_back({{"level", finding.serious ? "problem" : "note"}, {"text", finding.text}});
    devices.push_back({{"device", tools::json_of(result.device)},
                       {"verdict", verdict.words},
                       {"error", tools::or_null(verdict.error)},
                       {"findings", findings}});
  }
  return {{"chain", to_string(check.chain)}, {"devices", devices}};
}

std::string text_of(const tools::KernelCheck& check) {
  std::vector<std::string> pictures;
  pictures.reserve(check.pictures.size());
  for (const Shape& shape : check.pictures) pictures.emplace_back(to_string(shape));
  std::string text =
      fmt::format("{} on {}\n", styled(Style::bold, to_string(check.chain)), fmt::join(pictures, " and "));
  bool all_well = true;
  for (const tools::DeviceCheck& result : check.devices) {
    const Verdict verdict = verdict_on(result);
    const bool well = verdict.status == ExitStatus::done;
    all_well = all_well && well;
    text += fmt::format("  {}  {} ({}): {}\n", result.device.index, result.device.name,
                        result.device.platform, styled(well ? Style::green : Style::red, verdict.words));
    for (const auto& finding : result.findings) text += fmt::format("       {}\n", finding.text);
  }
  if (!all_well) return text;
  return text + (check.devices.size() == 1
                     ? "It runs; there is no second device to compare with.\n"
                     : fmt::format("It runs, and all {} devices agree.\n", check.devices.size()));
}

}  // namespace

ExitStatus check_command(const Options& options) {
  const std::vector<ParsedChain> chains = chains_to_check(options.chain);
  const std::vector<ocl::DeviceInfo> devices =
      ocl::select_devices(options.device.empty() ? "all" : options.device);
  ExitStatus status = ExitStatus::done;
  Json checks = Json::array();
  for (const ParsedChain& chain : chains) {
    const tools::KernelCheck check = tools::check_kernels(chain, devices);
    checks.push_back(json_of(check));
    if (!options.json) print(text_of(check));
    for (const tools::DeviceCheck& result : check.devices) {
      const Verdict verdict = verdict_on(result);
      if (!verdict.error.empty()) log_error(verdict.error);
      // The lower statuses are the more basic faults.
      if (verdict.status != ExitStatus::done && (status == ExitStatus::done || verdict.status < status))
        status = verdict.status;
    }
  }
  if (options.json) print_json({{"ok", status == ExitStatus::done}, {"checks", checks}});
  return status;
}

}  // namespace cvocl::cli
