#include "cli/compare/folder_compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>

#include "bench/statistics.hpp"
#include "cli/job/job_summary.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/progress_bar.hpp"
#include "io/interrupt.hpp"

namespace cvocl::cli {
namespace {

using Json = nlohmann::ordered_json;

struct Row {
  Backend backend = Backend::cpu;
  std::vector<double> seconds;
  std::size_t done = 0;
  std::set<std::string> stages_on_cpu;
  /// Why the backend did not do what the others did.
  std::string problem;

  [[nodiscard]] bool ran() const { return done > 0; }
  [[nodiscard]] double median_seconds() const { return bench::summarize(seconds).median; }
  [[nodiscard]] double rate() const { return ran() ? done / median_seconds() : 0; }
};

/// So that the first backend does not pay for the disk alone.
void warm_file_cache(const std::vector<FileTask>& tasks) {
  for (const FileTask& task : tasks) {
    throw_if_interrupted();
    if (task.action != FileTask::Action::filter) continue;
    std::ifstream(task.input, std::ios::binary).ignore(std::numeric_limits<std::streamsize>::max());
  }
}

/// A speed-up counts only for the same files, with every stage on the device.
std::optional<double> speedup(const Row& row, const Row& cpu) {
  if (&row == &cpu || !row.ran() || row.done != cpu.done || !row.stages_on_cpu.empty()) return std::nullopt;
  return row.rate() / cpu.rate();
}

std::string verdict(const std::array<Row, 3>& rows) {
  if (!rows[0].ran()) return "The CPU cannot run this job, so there is no speed-up to give.";
  const Row& best =
      *std::ranges::max_element(rows, {}, [&](const Row& row) { return speedup(row, rows[0]).value_or(0); });
  const std::optional<double> gain = speedup(best, rows[0]);
  if (!gain) return "No OpenCL backend ran the whole job on the device.";
  if (*gain > 1.05)
    return fmt::format("OpenCL wins: {} finishes this job {:.2f}x as fast as the CPU.",
                       to_string(best.backend), *gain);
  if (*gain < 0.95)
    return fmt::format("The CPU wins: it finishes this job {:.2f}x as fast as OpenCL.", 1 / *gain);
  return "A draw: OpenCL and the CPU finish this job within 5% of each other.";
}

void print_table(const std::array<Row, 3>& rows, const std::string& title) {
  const double fastest = std::ranges::max(rows, {}, &Row::rate).rate();
  std::string text =
      fmt::format("{}\n\n{:<8}{:>9}{:>10}{:>8}\n", title, "backend", "seconds", "images/s", "vs cpu");
  for (const Row& row : rows) {
    text += fmt::format("{:<8}", to_string(row.backend));
    if (row.ran()) {
      const std::optional<double> gain = speedup(row, rows[0]);
      text += fmt::format("{:>9.2f}{:>10.1f}{:>8}  ", row.median_seconds(), row.rate(),
                          gain ? fmt::format("{:.2f}x", *gain) : "");
      for (int cell = 0; cell < std::max(1.0, 24 * row.rate() / fastest); ++cell) text += "█";
      if (!row.stages_on_cpu.empty())
        text += fmt::format("  {} ran on the CPU", fmt::join(row.stages_on_cpu, ", "));
    } else {
      text += "  did not run: " + row.problem;
    }
    text += "\n";
  }
  print(text + "\n" + styled(Style::bold, verdict(rows)) + "\n");
}

Json backends_json(const std::array<Row, 3>& rows) {
  Json backends;
  for (const Row& row : rows) {
    Json& entry = backends[std::string(to_string(row.backend))];
    entry = {{"done", row.done}};
    if (!row.problem.empty()) entry["error"] = row.problem;
    if (!row.ran()) continue;
    const std::optional<double> gain = speedup(row, rows[0]);
    entry.update(
        {{"seconds", row.median_seconds()}, {"images_per_second", row.rate()}, {"runs", row.seconds}});
    if (row.backend == Backend::cpu) continue;
    entry.update({{"speedup", gain ? Json(*gain) : Json()}, {"stages_on_cpu", row.stages_on_cpu}});
  }
  return backends;
}

}  // namespace

ExitStatus compare_on_folder(const Options& options, FileJob job, std::vector<FileTask> tasks) {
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
    if (task.action == FileTask::Action::fail) status = report_failure(IoError(task.reason));
    if (!task.output.empty() || options.discard) continue;
    // Encoding is part of the job even where nothing is kept.
    task.output = "/dev/null";
    task.format = job.write.format;
  }
  // Drivers load once in a process, but a job of its own would pay for that on either backend.
  const Stopwatch driver_clock;
  const std::vector<ocl::DeviceInfo> devices = ocl::select_devices(options.device);
  const double driver_seconds = driver_clock.seconds();
  warm_file_cache(tasks);
  start_codecs();

  const int runs = options.runs.value_or(1);
  std::array<Row, 3> rows{{{Backend::cpu}, {Backend::umat}, {Backend::tuned}}};
  // The inputs that tuned, which can run every chain, failed on.
  std::map<std::string, std::exception_ptr> failures;
  {
    ProgressBar progress(images * rows.size() * runs, "images", !options.quiet);
    for (int run = 0; run < runs; ++run) {
      for (Row& row : rows) {
        job.run.backend = row.backend;
        JobSummary summary(job.chain, false);
        const Stopwatch clock;
        try {
          run_files(job, tasks, [&](const FileTask& task, const FileResult& result) {
            progress.advance();
            if (!result.failure) return summary.add_done(task, result);
            row.problem = failure_message(result.failure);
            if (row.backend == Backend::tuned) failures[task.input] = result.failure;
          });
        } catch (const DeviceError& error) {
          if (row.backend == Backend::tuned) throw;
          row.problem = error.what();
        }
        throw_if_interrupted();
        row.seconds.push_back(clock.seconds() + (row.backend == Backend::cpu ? 0 : driver_seconds));
        row.done = summary.count("done");
        row.stages_on_cpu = summary.stages_on_cpu();
      }
    }
  }
  for (const auto& [input, failure] : failures)
    status = std::max(status, report_file_failure(input, failure));

  const ocl::DeviceInfo& device = devices.front();
  if (options.json) {
    print_json({{"chain", to_string(*job.chain)},
                {"images", images},
                {"threads", usable_cores()},
                {"device", {{"name", device.name}, {"platform", device.platform}, {"type", device.type}}},
                {"device_count", devices.size()},
                {"backends", backends_json(rows)},
                {"verdict", verdict(rows)}});
  } else {
    print_table(rows,
                fmt::format("{} on {} images, whole job with codecs and OpenCL's start-up\n{}{}; {} cores",
                            to_string(*job.chain), images, device.name,
                            devices.size() > 1 ? fmt::format(" and {} more", devices.size() - 1) : "",
                            usable_cores()));
  }
  return status;
}

}  // namespace cvocl::cli
