#include <malloc.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "cli/commands.hpp"
#include "cli/crashes.hpp"
#include "cli/exit_status.hpp"
#include "cli/options/options.hpp"
#include "cli/terminal/console.hpp"
#include "io/cache_folder.hpp"
#include "ocl/device.hpp"
#include "ocl/driver_use.hpp"

namespace cvocl::cli {
namespace {

ExitStatus dispatch(const Options& options) {
  switch (options.command) {
    case Command::new_kernel:
      return new_command(options);
    case Command::check:
      return check_command(options);
    case Command::run:
      return run_command(options);
    case Command::devices:
      return devices_command(options);
    case Command::list:
      return list_command(options);
    case Command::help:
      return help_command(options);
    case Command::explain:
      return explain_command(options);
    case Command::bench:
      return bench_command(options);
    case Command::tune:
      return tune_command(options);
    case Command::doctor:
      return doctor_command(options);
    case Command::completion:
      return completion_command(options);
  }
  return ExitStatus::wrong_usage;
}

/// Lets the next file have the last one's memory. Handing it back and faulting it in again holds up all
/// threads.
void keep_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  mallopt(M_TOP_PAD, 16 << 20);
#endif
}

ExitStatus run_program(int count, char** arguments) {
  const std::optional<Options> options = parse_options({arguments + 1, arguments + count});
  if (!options) return ExitStatus::done;
  if (options->quiet) {
    set_verbosity(Verbosity::quiet);
  } else {
    set_verbosity(options->verbose ? Verbosity::verbose : Verbosity::normal);
  }
  keep_freed_memory();
  find_room_for_kernel_caches();
  ocl::set_build_guard(mute_libraries);
  ocl::ends_with_devices = true;
  for (const std::string& warning : options->warnings) log_warning(warning);
  // It has drivers crash in processes of their own.
  if (options->command == Command::doctor) return dispatch(*options);
  // A Mat call on any thread would have OpenCV look for a device of its own. That opens a second context on a
  // GPU, and crashes PoCL 1.8 while another thread starts it.
  setenv("OPENCV_OPENCL_DEVICE", "disabled", 1);
  // A job knows better once it has seen its files.
  set_repeatable(options->command != Command::run && std::ranges::count(options->inputs, "-") == 0);
  return run_outliving_crashes(arguments, [&] { return dispatch(*options); });
}

}  // namespace
}  // namespace cvocl::cli

int main(int argc, char** argv) {
  cvocl::cli::protect_stdout();
  // A closed pipe is then an output that failed, and a closed log does not end a job halfway.
  std::signal(SIGPIPE, SIG_IGN);
  // A file past `ulimit -f` then fails as one on a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return static_cast<int>(cvocl::cli::run_program(argc, argv));
  } catch (const std::exception&) {
    return static_cast<int>(cvocl::cli::report_failure(std::current_exception()));
  }
}
