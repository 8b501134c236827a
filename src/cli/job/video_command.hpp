#pragma once

#include "cli/exit_status.hpp"
#include "cli/options/options.hpp"
#include "jobs/files/file_job.hpp"

namespace cvocl::cli {

/// Whether a job with one input is about moving pictures or a window.
bool is_moving(const Options& options);

/// Such a job writes a file only with -o.
bool wants_window(const Options& options, const FileJob& job);

/// Runs a job that is_moving().
ExitStatus video_command(const Options& options, const FileJob& job, const FileTask& task,
                         const std::string& table);

/// One video, with a progress bar. It logs where an unfinished one's frames are.
/// `take_rows` gets the rows as they come.
FileResult filter_video(const Options& options, const FileJob& job, const FileTask& task,
                        const std::function<void(const std::vector<PlacedRow>&)>& take_rows);

/// Throws UsageError for the options that need a single input.
void refuse_live_options(const Options& options);

}  // namespace cvocl::cli
