#include "cli/compare/folder_compare.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/terminal/progress_bar.hpp"
#include "cli/terminal/table.hpp"
#include "runtime/host.hpp"
#include "tools/compare/job_race.hpp"

namespace cvocl::cli {
namespace {

std::string table_of(const tools::JobRace& race) {
  constexpr int kBarWidth = 24;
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
               repeated("█", cvCeil(kBarWidth * row.rate() / fastest)),
               row.stages_on_cpu.empty()
                   ? ""
                   : fmt::format("{} ran on the CPU", fmt::join(row.stages_on_cpu, ", "))});
  }
  return table.text("");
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
  for (FileTask& task : tasks) {
    if (task.action == FileTask::Action::fail)
      status = report_failure(std::make_exception_ptr(IoError(task.reason)));
    if (!task.output().empty() || options.discard) continue;
    // Encoding is part of the job even where nothing is kept.
    for (OutputName& output : task.outputs) output = {Template::letters("/dev/null"), job.write.format};
  }
  const int runs = options.runs.value_or(1);
  ProgressBar progress(3 * images * runs, "images", !options.quiet);
  const tools::JobRace race = tools::race_job(job, tasks, runs, [&] { progress.advance(); });
  progress.erase();
  for (const auto& [input, failure] : race.failures)
    status = std::max(status, report_file_failure(input, failure));

  const std::size_t devices = race.devices.size();
  if (options.json) {
    print_json({{"chain", to_string(job.chain())},
                {"images", images},
                {"cpu_threads", usable_cores()},
                {"device", tools::json_of(race.devices.front())},
                {"device_count", devices},
                {"backends", tools::json_of(race)},
                {"verdict", tools::verdict(race)}});
  } else {
    print(fmt::format(
        "{} on {} images, whole job with codecs and OpenCL's start-up\n{}{}; {} cores\n\n{}\n{}\n",
        to_string(job.chain()), images, race.devices.front().name,
        devices > 1 ? fmt::format(" and {} more", devices - 1) : "", usable_cores(), table_of(race),
        styled(Style::bold, tools::verdict(race))));
  }
  return status;
}

}  // namespace cvocl::cli
