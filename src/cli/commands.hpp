#pragma once

// The commands, each in a file of its name. They throw what report_failure() takes.

#include "cli/exit_status.hpp"
#include "cli/options.hpp"

namespace cvocl::cli {

ExitStatus devices_command(const Options& options);
ExitStatus list_command(const Options& options);
ExitStatus help_command(const Options& options);
ExitStatus explain_command(const Options& options);
ExitStatus bench_command(const Options& options);
ExitStatus completion_command(const Options& options);
ExitStatus tune_command(const Options& options);
ExitStatus doctor_command(const Options& options);

}  // namespace cvocl::cli
