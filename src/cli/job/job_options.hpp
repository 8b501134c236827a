#pragma once

// From the command line to the pipeline's settings. Each throws UsageError.

#include "cli/options/options.hpp"
#include "jobs/files/file_job.hpp"

namespace cvocl::cli {

FileJob file_job(const Options& options);
FileRequest file_request(const Options& options, const ParsedChain& chain);

/// For a task whose pixels go to stdout while JSON does too, or while that is a terminal.
void refuse_unusable_stdout(const Options& options, const FileTask& task);

}  // namespace cvocl::cli
