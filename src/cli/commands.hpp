#pragma once

// The commands, each in a file of its name. They throw what report_failure() takes.

#include "cli/exit_status.hpp"
#include "cli/options/options.hpp"

namespace cvocl::cli {

/// `cvocl CHAIN INPUT...`
ExitStatus run_command(const Options& options);
ExitStatus devices_command(const Options& options);
ExitStatus list_command(const Options& options);
ExitStatus help_command(const Options& options);
ExitStatus explain_command(const Options& options);
ExitStatus bench_command(const Options& options);
ExitStatus completion_command(const Options& options);
ExitStatus tune_command(const Options& options);
ExitStatus doctor_command(const Options& options);
ExitStatus new_command(const Options& options);
ExitStatus check_command(const Options& options);

}  // namespace cvocl::cli
