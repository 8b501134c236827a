#include "cli/job/video_command.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "cli/compare/video_compare.hpp"
#include "cli/job/job_options.hpp"
#include "cli/job/job_summary.hpp"
#include "cli/terminal/console.hpp"
#include "cli/terminal/progress_bar.hpp"
#include "io/interrupt.hpp"
#include "io/video_format.hpp"
#include "jobs/failure.hpp"
#include "jobs/live/live_session.hpp"
#include "jobs/video/video_job.hpp"
#include "tools/json.hpp"

namespace cvocl::cli {
namespace {

using tools::Json;
using tools::or_null;

double rate_of(const VideoResult& video) {
  return video.seconds > 0 ? video.frames / video.seconds : 0;
}

Json document_of(const ParsedChain& chain, const FileTask& task, const FileResult& result) {
  const VideoResult& video = result.video.value();
  const FrameReport& report = result.report;
  Json document{{"chain", to_string(chain)},
                {"input", task.input},
                {"output", or_null(video.file)},
                {"status", result.failure      ? "failed"
                           : video.interrupted ? "interrupted"
                                               : "done"},
                {"width", result.output.width},
                {"height", result.output.height},
                {"encoding", or_null(video.encoding)},
                {"frames", video.frames},
                {"dropped", video.dropped},
                {"seconds", video.seconds},
                {"fps", rate_of(video)},
                {"latency_ms", 1000 * video.latency_seconds},
                {"backend", video.frames > 0 ? Json(to_string(report.backend)) : Json()},
                {"device", report.device != nullptr ? tools::json_of(*report.device) : Json()},
                {"stages", stages_json(chain, report)},
                {"warnings", result.warnings}};
  if (result.failure) document["error"] = failure_message(result.failure);
  return document;
}

std::string video_line(const FileJob& job, const FileTask& task, const FileResult& result) {
  const VideoResult& video = result.video.value();
  JobSummary summary(job.chain, false);
  summary.add_done(task, result);
  std::string facts = fmt::format("{}x{}", result.output.width, result.output.height);
  if (!video.encoding.empty()) facts += " " + video.encoding;
  if (video.frames > 1) facts += fmt::format(", {} frames at {:.1f} fps", video.frames, rate_of(video));
  if (job.video.realtime || is_camera(task.input)) {
    facts += fmt::format(", {} dropped, latency {:.0f} ms", video.dropped, 1000 * video.latency_seconds);
  }
  return result_line(task.input, video.file, facts, summary.place());
}

void log_leftover(const FileTask& task, const FileResult& result) {
  const VideoResult& video = result.video.value();
  if ((!result.failure && !video.interrupted) || video.file.empty() || video.file == "-") return;
  log_warning(fmt::format("{}: the frames so far are in {}, which plays", task.input, video.file));
}

ExitStatus report(const Options& options, const FileJob& job, const FileTask& task, const FileResult& result,
                  bool windowed) {
  log_warnings(task.input, result.warnings);
  if (options.json) print_json(document_of(*job.chain, task, result));
  const auto tell = [&](const std::string& line) {
    task.output == "-" ? log_info(line) : print(line + "\n");
  };
  if (windowed && !options.json && result.video->frames > 0) tell(to_string(*job.chain));
  if (result.failure) std::rethrow_exception(result.failure);
  if (result.video->interrupted) {
    log_error("interrupted");
    return ExitStatus::interrupted;
  }
  if (options.json || options.quiet || result.video->frames == 0) return ExitStatus::done;
  // A window's result is the chain alone, ready for $(...).
  if (!windowed) tell(video_line(job, task, result));
  if (windowed && !result.video->file.empty()) log_info(video_line(job, task, result));
  return ExitStatus::done;
}

}  // namespace

bool is_moving(const Options& options) {
  const std::string& input = options.inputs.front();
  return options.show || options.watch || options.video != VideoSettings() || is_camera(input) ||
         is_video_extension(options.format) || is_video_extension(extension_of(options.output)) ||
         (!(input == "-" && isatty(STDIN_FILENO) != 0) && is_video(input));
}

void refuse_live_options(const Options& options) {
  if (options.show || options.watch || std::ranges::any_of(options.inputs, is_camera)) {
    throw UsageError("a window or a camera takes one input, and no folder");
  }
}

FileResult filter_video(const Options& options, const FileJob& job, const FileTask& task) {
  std::optional<ProgressBar> bar;
  FileResult result =
      run_video(job, task,
                {[&](std::optional<std::size_t> total) { bar.emplace(total, "frames", !options.quiet); },
                 [&] { bar->advance(); }});
  bar.reset();
  log_leftover(task, result);
  return result;
}

ExitStatus video_command(const Options& options, const FileJob& job, const FileTask& task) {
  refuse_unusable_stdout(options, task);
  if (!options.video.codec.empty() && task.format != nullptr) {
    throw UsageError(fmt::format("--codec is for videos, and {} is an image", task.output));
  }
  const InterruptScope interrupts;
  if (options.compare) return compare_on_video(options, job, task);
  if (!wants_window(options)) return report(options, job, task, filter_video(options, job, task), false);

  FileJob adjusted = job;
  const FileResult result =
      run_live(adjusted, task, {options.watch, !options.no_opencl, log_info, log_warning});
  log_leftover(task, result);
  return report(options, adjusted, task, result, true);
}

bool wants_window(const Options& options) {
  return options.show || options.watch ||
         (is_camera(options.inputs.front()) && options.output.empty() && !options.discard &&
          !options.compare);
}

}  // namespace cvocl::cli
