#include "tools/doctor/self_check.hpp"

#include <algorithm>
#include <optional>

#include "core/error.hpp"
#include "ocl/device.hpp"
#include "runtime/host.hpp"
#include "tools/doctor/child_process.hpp"

namespace cvocl::tools {
namespace {

using Status = CheckResult::Status;

// A driver that keeps crashing has said enough.
constexpr int kMostCrashes = 3;
/// What a process may take of the host's memory while it compiles, and of a GPU's for its context.
constexpr std::uint64_t kBytesOfProcess = std::uint64_t{1} << 30;
constexpr std::uint64_t kMostProcesses = 8;

ocl::DeviceInfo device_at(int index) {
  return ocl::select_devices(std::to_string(index)).front();
}

CheckResult result_of_end(const Isolated& outcome) {
  return {outcome.end == Isolated::End::hung ? Status::hung : Status::crashed, "the driver " + outcome.how};
}

/// What only a process with the driver can work out.
struct Agenda {
  std::vector<FinishedCheck> checks;
  Tuning tuning;
  std::uint64_t device_memory = 0;
};

Json json_of_agenda(const std::vector<Check>& checks, const Tuning& tuning, const ocl::DeviceInfo& device) {
  Json agenda{{"checks", Json::array()}, {"tuning", Json::object()}, {"memory", device.global_memory}};
  for (const auto& [subject, shape, form, fused, kernels] : checks)
    agenda["checks"].push_back(
        {subject, shape.width, shape.height, shape.channels, shape.depth, form, fused, kernels});
  for (const auto& [key, tiling] : tuning)
    agenda["tuning"][key] = {tiling.span, tiling.rows, tiling.group_x, tiling.group_y};
  return agenda;
}

Agenda agenda_of(const Json& json) {
  Agenda agenda{.device_memory = json["memory"]};
  for (const Json& c : json["checks"])
    agenda.checks.push_back(
        {{c[0], {c[1], c[2], c[3], c[4]}, c[5], c[6], c[7].get<std::set<std::string>>()}});
  for (const auto& entry : json["tuning"].items()) {
    const Json& tiling = entry.value();
    agenda.tuning[entry.key()] = {tiling[0], tiling[1], tiling[2], tiling[3]};
  }
  return agenda;
}

/// Hands the checks to the processes in order, and takes their results.
class Dispatcher {
 public:
  Dispatcher(std::vector<FinishedCheck>& checks, const std::vector<Subject>& subjects, int places,
             const Progress& progress)
      : checks_(checks), subjects_(subjects), progress_(progress), running_(places) {}

  /// A process first sends nothing, or why it cannot open the device. An index past the end dismisses it.
  std::size_t answer(int place, const std::string& line) {
    std::optional<std::size_t>& running = running_[place];
    if (running) {
      const Json result = Json::parse(line);
      checks_[*running].result = {result[0], result[1]};
      running.reset();
    } else if (!line.empty()) {
      refusal_ = Json::parse(line);
      return checks_.size();
    }
    while (next_ < checks_.size() && crashed_.contains(checks_[next_].check.subject)) ++next_;
    if (next_ == checks_.size()) return next_;
    if (progress_) progress_(subjects_[checks_[next_].check.subject].name, 1.0 * next_ / checks_.size());
    running = next_;
    return next_++;
  }

  bool ended(int place, const Isolated& outcome) {
    if (outcome.end == Isolated::End::finished) return false;
    if (const std::optional<std::size_t> running = std::exchange(running_[place], std::nullopt)) {
      checks_[*running].result = result_of_end(outcome);
      crashed_.insert(checks_[*running].check.subject);
    } else {
      outside_checks_ = result_of_end(outcome);
    }
    if (++crashes_ >= kMostCrashes || outcome.end == Isolated::End::hung) next_ = checks_.size();
    return next_ < checks_.size();
  }

  /// A device may admit one process only, so a refusal counts only if all got it.
  [[nodiscard]] std::optional<CheckResult> fault_outside_checks() const {
    if (refusal_.empty() || checks_.front().result.status != Status::skipped) return outside_checks_;
    return CheckResult{Status::failed, refusal_};
  }

 private:
  std::vector<FinishedCheck>& checks_;
  const std::vector<Subject>& subjects_;
  const Progress& progress_;
  std::vector<std::optional<std::size_t>> running_;
  std::size_t next_ = 0;
  int crashes_ = 0;
  std::set<std::size_t> crashed_;
  std::string refusal_;
  std::optional<CheckResult> outside_checks_;
};

}  // namespace

Inventory SelfCheck::inventory(const std::string& request) const {
  const auto list = [&](const Send& send) {
    drivers.apply();
    Json answer{{"platforms", Json::array()}, {"devices", Json::array()}, {"failure", ""}};
    std::optional<int> first;
    try {
      first = ocl::select_devices("").front().index;
      for (const ocl::DeviceInfo& device : ocl::select_devices(request))
        answer["devices"].push_back(json_of(device));
    } catch (const DeviceError& error) {
      answer["failure"] = error.what();
    }
    for (const ocl::PlatformInfo& platform : ocl::platforms())
      answer["platforms"].push_back(json_of(platform, first));
    send(json_text(answer));
  };
  Inventory inventory;
  const auto receive = [&](const std::string& line) {
    const Json answer = Json::parse(line);
    inventory.platforms = answer["platforms"];
    inventory.devices.assign(answer["devices"].begin(), answer["devices"].end());
    inventory.failure = answer["failure"];
  };
  const Isolated outcome = run_isolated(list, receive, patience_seconds);
  if (outcome.end != Isolated::End::finished)
    inventory.failure = "loading the drivers together " + outcome.how;
  return inventory;
}

DeviceReport SelfCheck::check(int device_index, const std::vector<Subject>& subjects,
                              const std::function<Tuning(const ocl::DeviceInfo&)>& tuning_for,
                              const Progress& progress) const {
  const auto choose = [&](const Send& send) {
    drivers.apply();
    const ocl::DeviceInfo device = device_at(device_index);
    send(json_text(json_of_agenda(choose_checks(subjects, target_of(device)), tuning_for(device), device)));
  };
  Agenda agenda;
  if (progress) progress("choosing the checks", 0);
  const Isolated chosen = run_isolated(
      choose, [&](const std::string& line) { agenda = agenda_of(Json::parse(line)); }, patience_seconds);
  if (chosen.end != Isolated::End::finished) return {{}, result_of_end(chosen)};

  const auto work = [&](const Ask& ask) {
    drivers.apply();
    try {
      ocl::Device device(device_at(device_index));
      const ocl::Binding binding(device);
      for (std::size_t index = ask(""); index < agenda.checks.size();) {
        const Check& check = agenda.checks[index].check;
        const CheckResult result = run_check(subjects[check.subject], check, device, agenda.tuning);
        index = ask(json_text({result.status, result.detail}));
      }
    } catch (const DeviceError& error) {
      ask(json_text(error.what()));
    }
  };
  const std::uint64_t room = std::min<std::uint64_t>(usable_memory(), agenda.device_memory) / kBytesOfProcess;
  const int places =
      static_cast<int>(std::min<std::uint64_t>({std::uint64_t(usable_cores()), agenda.checks.size(),
                                                std::max<std::uint64_t>(room, 1), kMostProcesses}));
  Dispatcher dispatcher(agenda.checks, subjects, places, progress);
  run_side_by_side({places, patience_seconds, work, std::bind_front(&Dispatcher::answer, &dispatcher),
                    std::bind_front(&Dispatcher::ended, &dispatcher)});
  return {agenda.checks, dispatcher.fault_outside_checks()};
}

}  // namespace cvocl::tools
