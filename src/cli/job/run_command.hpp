#pragma once

#include <vector>

#include "cli/exit_status.hpp"
#include "cli/options/options.hpp"
#include "jobs/files/file_job.hpp"

namespace cvocl::cli {

/// The ordinary job with no summary, for the files that a comparison is to leave.
ExitStatus write_after_comparing(Options options, FileJob job, const std::vector<FileTask>& tasks);

}  // namespace cvocl::cli
