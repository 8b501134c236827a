#pragma once

#include "cli/exit_status.hpp"
#include "cli/options.hpp"

namespace cvocl::cli {

/// `cvocl CHAIN INPUT...`
ExitStatus run_command(const Options& options);

}  // namespace cvocl::cli
