#pragma once

#include "cli/exit_status.hpp"
#include "cli/options.hpp"

namespace cvocl::cli {

/// --compare on one still image or test picture.
ExitStatus compare_command(const Options& options);

}  // namespace cvocl::cli
