#include "cli/job/run_command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <span>

#include "cli/commands.hpp"
#include "cli/compare/compare_command.hpp"
#include "cli/compare/folder_compare.hpp"
#include "cli/crashes.hpp"
#include "cli/job/job_options.hpp"
#include "cli/job/job_summary.hpp"
#include "cli/job/number_table.hpp"
#include "cli/job/video_command.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/progress_bar.hpp"
#include "io/interrupt.hpp"
#include "io/output_file.hpp"
#include "io/printable.hpp"
#include "jobs/failure.hpp"
#include "jobs/files/paths.hpp"

namespace cvocl::cli {
namespace {

using Action = FileTask::Action;

std::string skipped_line(const FileTask& task, const std::string& reason) {
  return printable_line(fmt::format("skipped {}: {}", task.input, reason));
}

std::string planned_lines(const FileTask& task, bool skip_existing) {
  std::string text;
  for (const OutputName& output : task.outputs) {
    const bool is_known = !output.name.has_fields() || output.is_foreseen_whole;
    for (const std::string& file : is_known ? output.files() : std::vector{output.name.text()}) {
      if (!skip_existing || !is_written(file)) text += printable_line(task.input + " -> " + file) + "\n";
    }
  }
  return !text.empty()
             ? text
             : fmt::format("{} -> ({})\n", printable_line(task.input),
                           task.output().empty() && !task.outputs.empty() ? "discarded" : "measured");
}

ExitStatus show_plan(const Options& options, const FileJob& job, const std::string& table,
                     const std::vector<FileTask>& tasks) {
  JobSummary summary(job.recipe, options.json);
  for (const FileTask& task : tasks) {
    const bool filtered = task.action == Action::filter;
    const std::string status = filtered ? "planned" : task.action == Action::skip ? "skipped" : "failed";
    summary.add_other(task, status, task.reason);
    if (options.json) continue;
    for (const std::string& file : task.joined) print(fmt::format("joins {}\n", printable_line(file)));
    print(filtered ? planned_lines(task, job.skip_existing)
                   : fmt::format("{} {}\n", status, printable_line(task.input + ": " + task.reason)));
  }
  if (options.json) {
    summary.print_json(std::nullopt, 0);
  } else {
    if (!table.empty()) print(fmt::format("the table -> {}\n", table));
    print(fmt::format("{} to do, {} skipped, {} failed; nothing was written\n", summary.count("planned"),
                      summary.count("skipped"), summary.count("failed")));
  }
  return summary.count("failed") > 0 ? ExitStatus::io_failed : ExitStatus::done;
}

std::string still_line(const FileTask& task, const FileResult& result, const std::string& place) {
  std::string image = to_string(result.output);
  if (result.pages > 1) image += fmt::format(", {} pages", result.pages);
  const int strips = result.report.strips;
  return result_line(task, result, image, strips > 1 ? fmt::format("{} in {} strips", place, strips) : place);
}

/// Runs a job's files, and tells the user of each as it ends.
class FileRun {
 public:
  FileRun(const Options& options, const FileJob& job, const std::vector<FileTask>& tasks,
          const std::string& table, bool batch)
      : options_(options),
        job_(job),
        tasks_(tasks),
        batch_(batch),
        summary_(job.recipe, options.json),
        ended_(tasks.size()),
        progress_(std::ranges::count(tasks, Action::filter, &FileTask::action), "images",
                  batch && !options.quiet) {
    if (!table.empty()) table_.emplace(table, false, options.duplicate_bits);
  }

  ExitStatus run(const Stopwatch& clock) {
    for (const FileTask& task : tasks_) {
      if (task.action == Action::fail) failed(task, std::make_exception_ptr(IoError(task.reason)));
      if (task.action == Action::skip) skipped(task, task.reason);
    }
    const auto finished = [&](const FileTask& task, const FileResult& result) {
      ended_[order_of(task)] = true;
      result.failure ? failed(task, result.failure) : done(task, result);
      progress_.advance();
    };
    BackendChoice choice = run_files(job_, tasks_, finished);
    const bool only_videos = summary_.count("done") == 0;
    // One at a time, since a video's codecs use every core.
    for (const FileTask& task : tasks_) {
      if (!task.video || task.action != Action::filter || interrupt_requested()) continue;
      progress_.erase();
      Totals totals;
      const FileResult result = filter_video(
          options_, job_, task, [&](const std::vector<PlacedRow>& rows) { add_rows(task, rows, totals); });
      if (!result.failure) totals_.add(totals);
      if (result.failure && table_) table_->forget(order_of(task));
      if (only_videos && !result.failure) choice = {result.report.backend, "each video has its own choice"};
      if (!interrupt_requested()) finished(task, result);
    }
    progress_.erase();
    for (std::size_t i = 0; i < tasks_.size(); ++i) {
      if (tasks_[i].action == Action::filter && !ended_[i]) summary_.add_other(tasks_[i], "interrupted", "");
    }

    // A table with rows missing would pass for whole, and one of failures alone is worth less than the old
    // one.
    if (table_ && !interrupt_requested() && (has_measured_ || status_ == ExitStatus::done)) table_->commit();
    log_detail(fmt::format("backend {}: {}", to_string(choice.backend), choice.reason));
    if (options_.json) {
      summary_.print_json(choice, clock.seconds(), totals_);
    } else if (batch_ && !options_.quiet) {
      tell(summary_.text(clock.seconds()), options_.table == "-");
    }
    throw_if_interrupted();
    return status_;
  }

 private:
  [[nodiscard]] std::size_t order_of(const FileTask& task) const { return &task - tasks_.data(); }

  void add_rows(const FileTask& task, const std::vector<PlacedRow>& rows, Totals& totals) {
    totals.add(rows);
    if (table_) table_->add(order_of(task), task.input, rows);
  }

  void skipped(const FileTask& task, const std::string& reason) {
    summary_.add_other(task, "skipped", reason);
    if (options_.verbose) progress_.erase();
    (batch_ ? log_detail : log_info)(skipped_line(task, reason));
  }

  void failed(const FileTask& task, const std::exception_ptr& failure) {
    summary_.add_other(task, "failed", failure_message(failure));
    progress_.erase();
    status_ = std::max(status_, batch_ ? report_file_failure(task.input, failure) : report_failure(failure));
  }

  void done(const FileTask& task, const FileResult& result) {
    set_repeatable(false);
    has_measured_ = true;
    add_rows(task, result.rows, totals_);
    if (options_.verbose || !result.warnings.empty() || (!has_hinted_ && !result.report.hints.empty()))
      progress_.erase();
    has_hinted_ |= !result.report.hints.empty();
    log_hints(result.report.hints);
    log_warnings(task.input, result.warnings);
    if (!result.left_to_cpu.empty()) log_detail(fmt::format("{}: {}", task.input, result.left_to_cpu));
    if (const std::string reason = reason_for_no_output(job_.chain(), result); !reason.empty())
      return skipped(task, reason);
    summary_.add_done(task, result);
    if (batch_)
      return log_detail(printable_line(result.written.empty()
                                           ? "filtered " + task.input
                                           : fmt::format("wrote {}", fmt::join(result.written, ", "))));
    if (options_.compare && !result.written.empty())
      log_info(fmt::format("wrote {}", fmt::join(result.written, ", ")));
    if (options_.json || options_.quiet) return;
    tell(still_line(task, result, summary_.place()) + "\n", task.writes_to("-") || options_.table == "-");
  }

  const Options& options_;
  const FileJob& job_;
  const std::vector<FileTask>& tasks_;
  bool batch_;
  JobSummary summary_;
  std::optional<NumberTable> table_;
  Totals totals_;
  std::vector<bool> ended_;
  bool has_measured_ = false;
  bool has_hinted_ = false;
  ProgressBar progress_;
  ExitStatus status_ = ExitStatus::done;
};

ExitStatus run_on_files(const Options& options) {
  const Stopwatch clock;
  FileJob job = file_job(options);
  FileRequest request = file_request(options, job);
  const bool batch = is_batch(request);
  if (batch) refuse_live_options(options);
  // A list on standard input can be read only once.
  std::optional<std::vector<FileTask>> planned;
  if (request.moving || (!batch && is_moving(options))) {
    request.moving = true;
    request.discard |= wants_window(options, job) && options.output.empty();
    planned = plan_job(request, job);
    const std::vector<FileTask>& tasks = *planned;
    if (!options.dry_run && !tasks.empty() && tasks.front().action == Action::filter) {
      for (const FileTask& other : std::span(tasks).subspan(1)) log_info(skipped_line(other, other.reason));
      return video_command(options, job, tasks.front(), request.table);
    }
  }

  // One image has nothing to wind up, so there Ctrl-C keeps its immediate effect.
  const InterruptScope interrupts(batch ? InterruptScope::Mode::finish : InterruptScope::Mode::exit);
  if (options.compare && !batch) return compare_command(options);
  const std::vector<FileTask> tasks = planned ? std::move(*planned) : plan_job(request, job);
  if (options.dry_run) return show_plan(options, job, request.table, tasks);
  if (options.compare) return compare_on_folder(options, job, tasks);
  if (!tasks.empty()) refuse_unusable_stdout(options, tasks.front());
  const auto is_image = [](const FileTask& task) {
    return task.action != Action::skip || !task.outputs.empty();
  };
  if (options.shard.count == 1 && std::ranges::none_of(tasks, is_image)) log_warning("no images were found");
  return FileRun(options, job, tasks, request.table, batch && !request.join).run(clock);
}

}  // namespace

ExitStatus write_after_comparing(Options options, FileJob job, const std::vector<FileTask>& tasks) {
  options.json = false;
  options.quiet = true;
  job.run.backend =
      options.backend == Backend::umat && options.against.empty() ? Backend::umat : Backend::tuned;
  const FileRequest request = file_request(options, job);
  return FileRun(options, job, tasks, request.table, is_batch(request)).run(Stopwatch());
}

ExitStatus run_command(const Options& options) {
  set_standard_output(results_descriptor());
  try {
    return run_on_files(options);
  } catch (const Interrupted&) {
    log_error("interrupted; the files that exist are whole, and --skip-existing does the rest");
    return ExitStatus::interrupted;
  }
}

}  // namespace cvocl::cli
