#pragma once

#include <vector>

#include "cli/exit_status.hpp"
#include "cli/options/options.hpp"
#include "jobs/files/file_job.hpp"

namespace cvocl::cli {

/// `--compare` on several images: the whole job, codecs and start-up included, on each backend.
ExitStatus compare_on_folder(const Options& options, const FileJob& job, std::vector<FileTask> tasks);

}  // namespace cvocl::cli
