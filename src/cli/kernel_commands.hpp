#pragma once

#include "cli/exit_status.hpp"
#include "cli/options.hpp"

namespace cvocl::cli {

ExitStatus new_command(const Options& options);
ExitStatus check_command(const Options& options);

}  // namespace cvocl::cli
