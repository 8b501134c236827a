#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <span>

#include "cli/exit_status.hpp"
#include "cli/options/options.hpp"
#include "tools/compare/sequence_check.hpp"

namespace cvocl::cli {

/// The frames of a video, to be compared in the input's place.
struct ComparedVideo {
  const FileJob& job;
  const FileTask& task;
  std::span<const tools::CapturedFrame> frames;
  /// The one that is timed and drawn.
  std::size_t detailed = 0;
  /// What is known of the other frames: text to go above the tables, and additions to the JSON.
  std::string text;
  std::function<void(nlohmann::ordered_json&)> amend;
};

/// --compare on one still image or test picture.
ExitStatus compare_command(const Options& options, const ComparedVideo* video = nullptr);

/// `job` with the chain of --against, if there is one.
std::optional<FileJob> job_against(const Options& options, const FileJob& job);

/// Throws UsageError if --diff or --report names a file that the job reads or writes.
void refuse_clashing_side_files(const Options& options, const FileJob& job, const FileTask& task);

/// Whether one more frame of this shape fits in memory beside `count`. If not, it warns.
bool has_room_for_frame(std::size_t count, const Shape& shape);

}  // namespace cvocl::cli
