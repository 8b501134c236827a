#pragma once

// From the command line to the pipeline's settings. Each throws UsageError.

#include "cli/options/options.hpp"
#include "pipeline/files/file_job.hpp"

namespace cvocl::cli {

RunSettings run_settings(const Options& options);
/// Its format is that of --format, if given.
WriteOptions write_options(const Options& options);
FileJob file_job(const Options& options);
FileRequest file_request(const Options& options, const ParsedChain& chain);

}  // namespace cvocl::cli
