#include "cli/crashes.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "cli/terminal/console.hpp"
#include "io/cache_folder.hpp"
#include "io/signal_stack.hpp"
#include "ocl/compiler_noise.hpp"
#include "ocl/driver_use.hpp"

namespace cvocl::cli {
namespace {

/// Tells the next start what to do, and the signal, as a letter from '@' for none.
constexpr const char* kCrashVariable = "CVOCL_CRASH";
enum class NextStart : char { repeat = 'r', blame_driver = 'd', blame_memory = 'm' };

/// All that the signal handler needs. It is never destroyed, since exit() is among the things to outlive.
struct Restart {
  char** arguments = nullptr;
  pid_t process = getpid();
  bool may_repeat = false;
  bool is_memory_limited = false;
  std::string program;
  std::string verdict = std::string(kCrashVariable) + "=..";
  std::vector<char*> environment;
};

std::atomic<Restart*> restart = nullptr;
std::atomic<bool> repeatable = false;

std::optional<rlim_t> memory_limit() {
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) return limit.rlim_cur;
  }
  return std::nullopt;
}

/// Returns if the end is not one to outlive.
void start_afresh(int signal) {
  static std::atomic<bool> is_starting = false;
  ocl::give_back_stderr();
  Restart* next = restart;
  if (next == nullptr || next->process != getpid()) return;
  if (!ocl::has_loaded_drivers && !next->is_memory_limited) return;
  while (is_starting.exchange(true)) pause();
  const NextStart step = !ocl::has_loaded_drivers         ? NextStart::blame_memory
                         : next->may_repeat && repeatable ? NextStart::repeat
                                                          : NextStart::blame_driver;
  next->verdict.end()[-2] = static_cast<char>(step);
  next->verdict.back() = static_cast<char>('@' + signal);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  if (dup2(results_descriptor(), STDOUT_FILENO) < 0) close(STDOUT_FILENO);
  execve(next->program.c_str(), next->arguments, next->environment.data());
  restart = nullptr;
}

void on_crash(int signal) {
  start_afresh(signal);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// Until what it returns is gone.
std::shared_ptr<void> watch_for_crashes(Restart& next) {
  std::error_code error;
  next.program = std::filesystem::read_symlink("/proc/self/exe", error);
  for (char** entry = environ; *entry != nullptr; ++entry) next.environment.push_back(*entry);
  next.environment.insert(next.environment.end(), {next.verdict.data(), nullptr});
  // GLib traps when an allocation fails.
  for (const int signal : {SIGABRT, SIGSEGV, SIGBUS, SIGILL, SIGTRAP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    // A sanitizer has more to say.
    if (action.sa_handler != SIG_DFL) continue;
    action.sa_handler = on_crash;
    action.sa_flags = SA_ONSTACK;
    sigaction(signal, &action, nullptr);
  }
  std::atexit([] { start_afresh(0); });
  restart = &next;
  return {nullptr, [](void*) { restart = nullptr; }};
}

ExitStatus report_crash(NextStart step, int signal) {
  const std::string how = signal == 0 ? "ended the process" : fmt::format("crashed ({})", strsignal(signal));
  const std::string shortage = shortage_note();
  if (step == NextStart::blame_memory) {
    log_error(fmt::format("a library {}, probably out of memory{}", how, shortage));
    return ExitStatus::io_failed;
  }
  const KernelCaches caches = KernelCaches::in_use();
  log_error(fmt::format(
      "the OpenCL driver or a kernel {}{}", how,
      !shortage.empty() ? shortage
                        : fmt::format("; check that your own kernels stay within their images, remove the "
                                      "cached kernels in {} and {}, or use --no-opencl",
                                      caches.pocl.string(), caches.opencv.string())));
  return ExitStatus::device_unavailable;
}

}  // namespace

ExitStatus run_outliving_crashes(char** arguments, const std::function<ExitStatus()>& command) {
  const char* given = std::getenv(kCrashVariable);
  const std::string verdict = given != nullptr && std::strlen(given) == 2 ? given : "";
  unsetenv(kCrashVariable);
  static auto* const kNext =
      new Restart{.arguments = arguments, .is_memory_limited = memory_limit().has_value()};
  kNext->may_repeat = verdict.empty() && !kNext->is_memory_limited;
  SignalStack for_crashes;
  const std::shared_ptr<void> watching = watch_for_crashes(*kNext);
  if (verdict.empty()) return command();

  const std::shared_ptr<void> in_any_case(nullptr, [](void*) { KernelCaches::remove_empty_ones(); });
  const auto step = static_cast<NextStart>(verdict.front());
  const KernelCaches suspects = KernelCaches::in_use();
  if (step != NextStart::repeat || !KernelCaches::use_empty_ones())
    return report_crash(step, verdict.back() - '@');
  log_warning("the OpenCL driver crashed; trying again with its kernels compiled anew");
  const ExitStatus status = command();
  if (status == ExitStatus::done || status == ExitStatus::io_failed) suspects.remove_kernels();
  return status;
}

void set_repeatable(bool is_repeatable) {
  repeatable = is_repeatable;
}

std::string shortage_note() {
  if (const std::optional<rlim_t> limit = memory_limit())
    return fmt::format("; the process may use only {} MiB, so raise that (ulimit -v, -d) or use --no-opencl",
                       *limit >> 20);
  const KernelCaches caches = KernelCaches::in_use();
  return caches.lack_room()
             ? fmt::format("; the disk of the kernel cache {} is full, so make room or use --no-opencl",
                           caches.pocl.string())
             : "";
}

}  // namespace cvocl::cli

/// In place of the C library's. PoCL's compiler takes over SIGABRT with a handler that returns, after which
/// abort() ends the process without asking the one before it.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.
extern "C" [[gnu::visibility("default")]] int sigaction(int signal, const struct sigaction* action,
                                                        struct sigaction* previous) noexcept {
  static const auto kReal = reinterpret_cast<decltype(&sigaction)>(dlsym(RTLD_NEXT, "sigaction"));
  return kReal(signal, signal == SIGABRT && cvocl::cli::restart != nullptr ? nullptr : action, previous);
}
