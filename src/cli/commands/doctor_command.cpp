#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>

#include "cli/commands.hpp"
#include "cli/options/option_values.hpp"
#include "cli/stored_tuning.hpp"
#include "cli/terminal/activity_bar.hpp"
#include "cli/terminal/table.hpp"
#include "tools/doctor/self_check.hpp"

namespace cvocl::cli {
namespace {

using tools::Finding;
using tools::Json;
using Status = tools::CheckResult::Status;

constexpr std::array kLevelNames{"ok", "note", "problem"};
// Starting a driver takes a second or two. Only compiling takes long.
constexpr double kStartPatienceSeconds = 20;

std::string entry_text(Finding::Level level, const std::string& text, const std::string& remedy = "") {
  static constexpr std::array kStyles{Style::green, Style::yellow, Style::red};
  const std::string indent(11, ' ');
  const auto index = static_cast<std::size_t>(level);
  std::string lines = "  " + styled(kStyles.at(index), fmt::format("{:<9}", kLevelNames.at(index)));
  for (const std::string& line : split(text, '\n'))
    lines += (lines.ends_with('\n') ? indent : "") + wrapped(line, indent, 88) + "\n";
  // A command must stay on one line to be copied.
  for (const std::string& line : split(remedy, '\n')) {
    lines += indent + styled(Style::cyan, line.ends_with('.') ? wrapped(line, indent, 88) : line) + "\n";
  }
  return lines;
}

/// One line of a device's report.
struct CheckLine {
  std::string chain;
  tools::CheckResult result;
  /// None for what is no chain.
  std::optional<tools::Check> check;
};

std::vector<CheckLine> check_lines(const tools::DeviceReport& report,
                                   const std::vector<tools::Subject>& subjects) {
  std::vector<CheckLine> lines;
  for (const auto& [check, result] : report.checks) {
    const tools::Subject& subject = subjects[check.subject];
    lines.push_back({subject.name, result, subject.own_check ? std::nullopt : std::optional(check)});
  }
  if (report.fault) lines.push_back({"opening and closing the device", *report.fault});
  return lines;
}

/// "clahe on 601x211 RGBA 16-bit, batch"
std::string title_of(const CheckLine& line) {
  if (!line.check) return line.chain;
  std::string title = line.chain + " on " + to_string(line.check->shape);
  if (line.check->form == tools::Check::Form::single) return title;
  return fmt::format("{}, {}", title, tools::to_string(line.check->form));
}

Json json_of_line(const CheckLine& line) {
  const auto& [chain, result, check] = line;
  return {{"chain", chain},
          {"status", tools::to_string(result.status)},
          {"detail", result.detail},
          {"image", check ? Json(to_string(check->shape)) : Json()},
          {"form", check ? Json(tools::to_string(check->form)) : Json()},
          {"kernels", check ? Json(check->kernels) : Json::array()}};
}

ExitStatus exit_status_of(const CheckLine& line) {
  switch (line.result.status) {
    case Status::right:
      return ExitStatus::done;
    case Status::refused:
      return ExitStatus::wrong_usage;
    case Status::wrong_pixels:
      return ExitStatus::wrong_pixels;
    default:
      return ExitStatus::device_unavailable;
  }
}

std::string checks_text(const std::vector<CheckLine>& checks, bool verbose) {
  const auto status_of = [](const CheckLine& line) { return line.result.status; };
  std::string text;
  for (const CheckLine& line : checks) {
    const bool right = status_of(line) == Status::right;
    if (status_of(line) == Status::skipped || (right && !verbose)) continue;
    const std::string what = status_of(line) == Status::wrong_pixels ? "wrong pixels, " : "";
    text += entry_text(right ? Finding::Level::fine : Finding::Level::problem,
                       title_of(line) + ": " + what + line.result.detail);
  }
  const auto right = std::ranges::count(checks, Status::right, status_of);
  const auto skipped = std::ranges::count(checks, Status::skipped, status_of);
  const bool all = right == std::ssize(checks);
  const bool device_is_sound =
      right + std::ranges::count(checks, Status::refused, status_of) == std::ssize(checks);
  return text +
         entry_text(all ? Finding::Level::fine : Finding::Level::problem,
                    fmt::format("{} of {} checks pass{}.", right, checks.size(),
                                skipped > 0 ? fmt::format("; {} did not run", skipped) : ""),
                    device_is_sound
                        ? ""
                        : "Update the driver, or use another --device or --backend cpu. In a bug report, "
                          "include the output of `cvocl doctor --json`.");
}

class Doctor {
 public:
  explicit Doctor(const Options& options) : options_(options) {
    for (const std::string& chain : options.inputs) {
      parse_chain(chain);
      subjects_.push_back({chain});
    }
    if (subjects_.empty() && !options.no_check) subjects_ = tools::every_subject(folder_.emplace().path());
  }

  ExitStatus run() {
    const double patience = options_.timeout.value_or(120);
    const tools::Setup setup = tools::observe_setup(options_.timeout.value_or(kStartPatienceSeconds));
    describe(setup);
    const tools::SoundDriversOnly drivers(setup);
    const tools::SelfCheck self_check{drivers, patience};
    const tools::Inventory inventory =
        self_check.inventory(options_.device.empty() ? "all" : options_.device);
    document_["platforms"] = inventory.platforms;
    const std::vector<std::string> reasons = note_unusable(inventory.platforms);
    if (!inventory.failure.empty()) {
      const bool is_noted = std::ranges::any_of(
          reasons, [&](const std::string& why) { return inventory.failure.ends_with(why); });
      add({Finding::Level::problem, "no-device",
           "No device can be used" + (is_noted ? "." : ": " + inventory.failure),
           "Filters still run on the CPU."});
    }
    document_["devices"] = Json::array();
    for (const Json& device : inventory.devices) examine(self_check, device);
    document_["status"] = static_cast<int>(status_);
    if (options_.json) print_json(document_);
    return status_;
  }

 private:
  void say(const std::string& text) const {
    if (!options_.json) print(text);
  }

  void add(const Finding& finding) {
    document_["findings"].push_back({{"level", kLevelNames.at(static_cast<std::size_t>(finding.level))},
                                     {"id", finding.id},
                                     {"text", finding.text},
                                     {"remedy", finding.remedy}});
    say(entry_text(finding.level, finding.text, finding.remedy));
    if (finding.id == "no-device" || finding.id == "driver-crashed" || finding.id == "driver-hung") {
      status_ = ExitStatus::device_unavailable;
    }
  }

  /// Returns the reasons.
  std::vector<std::string> note_unusable(const Json& platforms) {
    std::vector<std::string> reasons;
    for (const Json& platform : platforms) {
      for (const Json& device : platform["devices"]) {
        if (device["available"]) continue;
        reasons.push_back(device["why_unusable"].get<std::string>());
        add({Finding::Level::note, "unusable-device",
             fmt::format("{} cannot be used, since {}.", device["name"].get<std::string>(), reasons.back())});
      }
    }
    return reasons;
  }

  void describe(const tools::Setup& setup) {
    utsname system{};
    uname(&system);
    document_ = {{"cvocl", CVOCL_VERSION},
                 {"opencv", setup.opencv_version},
                 {"system", fmt::format("{} {} {}", system.sysname, system.release, system.machine)},
                 {"environment", setup.variables}};
    say(styled(Style::bold, "Set-up") + "\n");
    for (const Finding& finding : tools::diagnose(setup)) add(finding);
  }

  void examine(const tools::SelfCheck& self_check, const Json& device) {
    const auto text = [&](const char* key) { return device.at(key).get<std::string>(); };
    const int index = device.at("index");
    say(fmt::format("\n{} ({}, {}, driver {})\n",
                    styled(Style::bold, fmt::format("Device {}: {}", index, text("name"))), text("type"),
                    text("platform"), text("driver_version")));
    document_["devices"].push_back({{"device", device}, {"checks", Json::array()}});
    if (options_.no_check) return;

    ActivityBar bar(!options_.quiet);
    const std::vector<CheckLine> checks =
        check_lines(self_check.check(index, subjects_, stored_tuning, bar.part()), subjects_);
    bar.erase();
    say(checks_text(checks, options_.verbose));
    for (const CheckLine& line : checks) {
      document_["devices"].back()["checks"].push_back(json_of_line(line));
      status_ = std::max(status_, exit_status_of(line));
    }
  }

  const Options& options_;
  std::vector<tools::Subject> subjects_;
  std::optional<tools::TemporaryFolder> folder_;
  Json document_;
  ExitStatus status_ = ExitStatus::done;
};

}  // namespace

ExitStatus doctor_command(const Options& options) {
  return Doctor(options).run();
}

}  // namespace cvocl::cli
