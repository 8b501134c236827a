#include "cli/compare/video_compare.hpp"

#include <fmt/format.h>

#include "cli/compare/compare_command.hpp"
#include "cli/job/video_command.hpp"
#include "cli/side_files.hpp"
#include "cli/terminal/table.hpp"
#include "io/interrupt.hpp"
#include "jobs/video/video_input.hpp"
#include "runtime/host.hpp"
#include "tools/compare/replay.hpp"
#include "tools/json.hpp"
#include "tools/wording.hpp"

namespace cvocl::cli {
namespace {

std::vector<tools::CapturedFrame> capture(const FileJob& job, const std::string& input) {
  constexpr int kUsualFrames = 30;
  VideoSettings settings = job.video;
  if (!settings.frames && !settings.duration) settings.frames = kUsualFrames;
  VideoInput video(input, settings, job.read, false);
  // As much again goes to the CPU's results.
  const std::size_t most = std::max<std::size_t>(1, usable_memory() / 8 / video.upright_shape().bytes());
  std::vector<tools::CapturedFrame> frames;
  while (const std::optional<Frame> frame = video.next()) {
    if (frames.size() == most) {
      log_warning(fmt::format("only the first {} frames fit in memory, and are compared", most));
      break;
    }
    frames.push_back({cv::Mat(), frame->time});
    video.unpack(*frame, frames.back().pixels);
  }
  throw_if_interrupted();
  return frames;
}

std::string table_of(const std::vector<tools::Replay>& replays) {
  Table table({"backend", ">frames/s", ">latency", ">slowest", "pixels"});
  for (const tools::Replay& row : replays) {
    table.add({std::string(to_string(row.backend)), tools::figure_text(row.fps),
               tools::time_text(row.latency.median), tools::time_text(row.latency.max),
               row.difference ? tools::difference_text(*row.difference) : "reference"});
  }
  return table.text();
}

}  // namespace

ExitStatus compare_on_video(const Options& options, const FileJob& job, const FileTask& task) {
  if (!task.output().empty() && task.input == "-") {
    throw UsageError(
        "--compare uses up the frames of standard input, so there are none for -o; leave one out");
  }
  refuse_overwriting({task.output(), options.diff, options.report}, {task.input});
  const std::vector<tools::CapturedFrame> frames = capture(job, task.input);
  const SharedRecipe baseline =
      options.against.empty() ? job.recipe : std::make_shared<const Recipe>(parse_chain(options.against));
  const int rounds =
      (options.runs.value_or(10) + static_cast<int>(frames.size()) - 1) / static_cast<int>(frames.size());
  const std::vector<tools::Replay> replays = tools::replay(frames, job, task, baseline, rounds);
  const std::size_t worst = replays.back().worst_frame;

  // The frame that tuned is furthest off on gets all the checks of a still.
  const ComparedFrame frame{
      frames[worst].pixels,
      fmt::format("\n{} frames, one at a time and with their transfers:\n{}\nFrame {} in detail:\n",
                  frames.size(), table_of(replays), frames[worst].time.frame),
      [&](tools::Json& document) {
        document.update({{"frames", frames.size()}, {"detailed_frame", frames[worst].time.frame}});
        for (const tools::Replay& row : replays) {
          tools::Json& backend = document["backends"][std::string(to_string(row.backend))];
          backend.update({{"fps", row.fps}, {"latency_ms", tools::json_of(row.latency)}});
          if (row.difference) backend.update(tools::json_of(*row.difference));
        }
      }};
  Options for_frame = options;
  for_frame.output.clear();
  for_frame.format.clear();
  const ExitStatus status = compare_command(for_frame, &frame);
  if (task.output().empty()) return status;
  const FileResult result = filter_video(options, job, task, [](const auto&) {});
  log_warnings(task.input, result.warnings);
  if (result.failure) std::rethrow_exception(result.failure);
  if (result.video && result.video->interrupted) throw Interrupted();
  log_info("wrote " + task.output());
  return status;
}

}  // namespace cvocl::cli
