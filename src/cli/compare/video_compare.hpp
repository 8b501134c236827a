#pragma once

#include "cli/exit_status.hpp"
#include "cli/options/options.hpp"
#include "jobs/files/file_job.hpp"

namespace cvocl::cli {

/// --compare on a video or a camera.
ExitStatus compare_on_video(const Options& options, const FileJob& job, const FileTask& task);

}  // namespace cvocl::cli
