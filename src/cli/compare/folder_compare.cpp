#include "cli/compare/folder_compare.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/compare/compare_table.hpp"
#include "cli/job/run_command.hpp"
#include "cli/terminal/progress_bar.hpp"
#include "cli/terminal/table.hpp"
#include "jobs/files/outline.hpp"
#include "ocl/device.hpp"
#include "runtime/host.hpp"
#include "tools/compare/findings.hpp"
#include "tools/compare/job_race.hpp"

namespace cvocl::cli {
namespace {

std::string table_of(const tools::JobRace& race) {
  constexpr int kFullBar = 24;
  const double fastest = std::ranges::max(race.rows, {}, &tools::JobRow::rate).rate();
  Table table({"backend", ">seconds", ">images/s", ">vs cpu", "", ""});
  for (const tools::JobRow& row : race.rows) {
    const std::string name(to_string(row.backend));
    if (!row.ran()) {
      table.add({name, "", "", "", "", "did not run: " + row.problem});
      continue;
    }
    table.add({name, fmt::format("{:.2f}", row.median_seconds()), fmt::format("{:.1f}", row.rate()),
               row.speedup ? fmt::format("{:.2f}x", *row.speedup) : "",
               repeated("█", cvCeil(kFullBar * row.rate() / fastest)),
               row.stages_on_cpu.empty()
                   ? ""
                   : fmt::format("{} ran on the CPU", fmt::join(row.stages_on_cpu, ", "))});
  }
  std::string text = table.text("") + "\nwhere the time went\n";
  for (const tools::JobRow& row : race.rows) {
    if (row.ran()) text += fmt::format("{:<9}{}\n", to_string(row.backend), row.time.text());
  }
  return text;
}

/// Every backend can write a job's one plain output in its turn. Anything more is written once, afterwards.
bool writes_in_race(const Options& options, const FileJob& job) {
  return options.table.empty() && job.recipe->wiring().outputs.size() == 1 && !job.guard;
}

/// The job with its outputs encoded, which is part of it even where nothing is kept.
tools::JobRace race_on(const Options& options, FileJob job, std::vector<FileTask> tasks,
                       ProgressBar& progress) {
  const bool writes = writes_in_race(options, job);
  job.guard = nullptr;
  job.skip_existing = false;
  for (FileTask& task : tasks) {
    for (OutputName& output : task.outputs) {
      if (options.discard || (writes && !output.name.text().empty())) continue;
      output = {Template::letters("/dev/null"), output.format != nullptr ? output.format : job.write.format};
    }
  }
  return tools::race_job(job, tasks, options.runs.value_or(1), [&] { progress.advance(); });
}

struct Findings {
  tools::Checked checked;
  std::vector<std::string> faults;
};

/// On the race's first device. A file that cannot be checked joins its failures.
Findings check_files(const FileJob& job, const std::vector<FileTask>& tasks, tools::JobRace& race,
                     ProgressBar& progress) {
  ocl::Device device(race.devices.front());
  const ocl::Binding binding(device);
  const PlanOptions plan{job.run.plan.fuse, job.run.tuning_for(device.info())};
  Findings findings;
  for (const FileTask* task : stills_to_filter(tasks)) {
    try {
      if (!race.failures.contains(task->input))
        tools::check_still(job, *task, device, plan, findings.checked, findings.faults);
    } catch (const Error&) {
      race.failures[task->input] = std::current_exception();
    }
    progress.advance();
  }
  return findings;
}

}  // namespace

ExitStatus compare_on_folder(const Options& options, const FileJob& job, std::vector<FileTask> tasks) {
  if (!options.diff.empty() || !options.against.empty() || !options.report.empty()) {
    throw UsageError("--diff, --against and --report compare one image; name a single file");
  }
  if (std::erase_if(tasks, [](const FileTask& task) { return task.video; }) > 0) {
    log_warning("videos are left out of a folder's comparison; name one to compare it");
  }
  const auto images =
      static_cast<std::size_t>(std::ranges::count(tasks, FileTask::Action::filter, &FileTask::action));
  if (images == 0) throw IoError("there is no image to compare on");
  ExitStatus status = ExitStatus::done;
  for (const FileTask& task : tasks) {
    if (task.action == FileTask::Action::fail)
      status = report_failure(std::make_exception_ptr(IoError(task.reason)));
  }
  ProgressBar progress(images * (3 * options.runs.value_or(1) + 1), "images", !options.quiet);
  tools::JobRace race = race_on(options, job, tasks, progress);
  const auto [checked, faults] = check_files(job, tasks, race, progress);
  progress.erase();
  for (const auto& [input, failure] : race.failures)
    status = std::max(status, report_file_failure(input, failure));

  const std::string verdict =
      faults.empty() ? tools::verdict(race) : tools::verdict_on_faults(faults, checked);
  const std::size_t devices = race.devices.size();
  if (options.json) {
    print_json({{"chain", to_string(job.chain())},
                {"images", images},
                {"cpu_threads", usable_cores()},
                {"device", tools::json_of(race.devices.front())},
                {"device_count", devices},
                {"backends", tools::json_of(race)},
                {"checked", tools::json_of(checked)},
                {"faults", faults},
                {"within_tolerance", faults.empty()},
                {"verdict", verdict}});
  } else {
    print(fmt::format(
        "{} on {} images, whole job with codecs and OpenCL's start-up\n{}{}; {} cores\n\n{}\n{}{}\n",
        to_string(job.chain()), images, race.devices.front().name,
        devices > 1 ? fmt::format(" and {} more", devices - 1) : "", usable_cores(), table_of(race),
        checked_tables(checked), styled(faults.empty() ? Style::bold : Style::red, verdict)));
  }
  const bool keeps_files =
      !options.table.empty() || !options.output.empty() || !job.recipe->wiring().options.result;
  if (keeps_files && !writes_in_race(options, job)) {
    std::erase_if(tasks, [&](const FileTask& task) {
      return task.action != FileTask::Action::filter || race.failures.contains(task.input);
    });
    status = std::max(status, write_after_comparing(options, job, tasks));
  }
  return faults.empty() ? status : ExitStatus::wrong_pixels;
}

}  // namespace cvocl::cli
