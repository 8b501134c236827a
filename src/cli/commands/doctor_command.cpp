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

using tools::FilterCheck;
using tools::Finding;
using tools::Json;
using Status = FilterCheck::Status;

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

std::string checks_text(const std::vector<FilterCheck>& checks, bool verbose) {
  std::string text;
  for (const FilterCheck& check : checks) {
    const bool right = check.status == Status::right;
    if (check.status == Status::skipped || (right && !verbose)) continue;
    const std::string what = check.status == Status::wrong_pixels ? "wrong pixels, " : "";
    text += entry_text(right ? Finding::Level::fine : Finding::Level::problem,
                       check.stage + ": " + what + check.detail);
  }
  const auto right = std::ranges::count(checks, Status::right, &FilterCheck::status);
  const auto skipped = std::ranges::count(checks, Status::skipped, &FilterCheck::status);
  const bool all = right == std::ssize(checks);
  return text +
         entry_text(all ? Finding::Level::fine : Finding::Level::problem,
                    fmt::format("{} of {} checks agree with the CPU{}.", right, checks.size(),
                                skipped > 0 ? fmt::format("; {} did not run", skipped) : ""),
                    all ? ""
                        : "Update the driver, or use another --device or --backend cpu. In a bug report, "
                          "include the output of `cvocl doctor --json`.");
}

class Doctor {
 public:
  explicit Doctor(const Options& options) : options_(options), chains_(options.inputs) {
    for (const std::string& chain : chains_) parse_chain(chain);
    if (chains_.empty() && !options.no_check) chains_ = tools::every_check(folder_.emplace().path());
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
    note_unusable(inventory.platforms);
    if (!inventory.failure.empty()) {
      add({Finding::Level::problem, "no-device", "No device can be used: " + inventory.failure,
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

  void note_unusable(const Json& platforms) {
    for (const Json& platform : platforms) {
      for (const Json& device : platform["devices"]) {
        if (device["available"]) continue;
        add({Finding::Level::note, "unusable-device",
             fmt::format("{} cannot be used, since {}.", device["name"].get<std::string>(),
                         device["why_unusable"].get<std::string>())});
      }
    }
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
    const std::vector<FilterCheck> checks = self_check.check(index, chains_, stored_tuning, bar.part());
    bar.erase();
    say(checks_text(checks, options_.verbose));
    for (const FilterCheck& check : checks) {
      document_["devices"].back()["checks"].push_back(
          {{"chain", check.stage}, {"status", tools::to_string(check.status)}, {"detail", check.detail}});
      if (check.status == Status::right) continue;
      status_ = std::max(status_, check.status == Status::wrong_pixels ? ExitStatus::wrong_pixels
                                                                       : ExitStatus::device_unavailable);
    }
  }

  const Options& options_;
  std::vector<std::string> chains_;
  std::optional<tools::TemporaryFolder> folder_;
  Json document_;
  ExitStatus status_ = ExitStatus::done;
};

}  // namespace

ExitStatus doctor_command(const Options& options) {
  return Doctor(options).run();
}

}  // namespace cvocl::cli
