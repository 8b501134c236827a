#include "cli/terminal/console.hpp"

#include <fcntl.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>
#include <set>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <mutex>
#include <opencv2/core/utils/logger.hpp>
#include <random>
#include <system_error>

#include "cli/crashes.hpp"
#include "core/error.hpp"
#include "io/printable.hpp"
#include "tools/json.hpp"

namespace cvocl::cli {
namespace {

int saved_stdout = STDOUT_FILENO;

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("cvocl", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%n: %v");
    return made;
  }();
  return instance;
}

/// Not through spdlog's formatting, which Clang 21 does not compile with fmt 10.
void log_line(spdlog::level::level_enum level, const std::string& line) {
  logger().log(level, spdlog::string_view_t(line));
}

bool has_colour() {
  const char* refusal = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return isatty(saved_stdout) != 0 && (refusal == nullptr || *refusal == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

/// Stands for the start of an escape sequence until the text is shown. No name can hold what it cannot know.
const std::string& style_mark() {
  static const std::string kMark = [] {
    std::random_device random;
    return fmt::format("\x1b{}{};", random(), random());
  }();
  return kMark;
}

std::string for_terminal(std::string_view text) {
  std::string shown;
  while (text.find('\x1b') != std::string_view::npos) {
    const std::size_t mark = text.find(style_mark());
    if (mark == std::string_view::npos) break;
    shown += printable(text.substr(0, mark)) + "\x1b[";
    text.remove_prefix(mark + style_mark().size());
  }
  return shown + printable(text);
}

void write_results(std::string_view text) {
  set_repeatable(false);
  while (!text.empty()) {
    const ssize_t written = write(saved_stdout, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno != EINTR) {
      throw IoError("cannot write to stdout: " + std::generic_category().message(errno));
    }
  }
}

}  // namespace

void protect_stdout() {
  saved_stdout = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  // With stderr closed, the next file to be opened would take its number and receive the logs.
  if (fcntl(STDERR_FILENO, F_GETFD) < 0) dup2(open("/dev/null", O_RDWR), STDERR_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

std::shared_ptr<void> mute_libraries() {
  static std::mutex mutex;
  static int holders = 0;
  // Not stderr itself, which another device's build may have led away.
  static const int kUnmuted = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  const std::scoped_lock lock(mutex);
  if (holders++ == 0) {
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDOUT_FILENO);
    close(nowhere);
  }
  return {nullptr, [](void*) {
            const std::scoped_lock last_lock(mutex);
            if (--holders == 0) dup2(kUnmuted, STDOUT_FILENO);
          }};
}

int results_descriptor() {
  return saved_stdout;
}

void print(std::string_view text) {
  write_results(for_terminal(text));
}

void print_data(std::string_view text) {
  isatty(saved_stdout) != 0 ? print(text) : write_results(text);
}

void print_json(const nlohmann::ordered_json& document) {
  print(tools::json_text(document, 2) + '\n');
}

void set_verbosity(Verbosity verbosity) {
  static constexpr std::array kLevels{spdlog::level::warn, spdlog::level::info, spdlog::level::debug};
  logger().set_level(kLevels.at(static_cast<std::size_t>(verbosity)));
  if (verbosity != Verbosity::verbose) cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
}

void log_error(std::string_view message) {
  log_line(spdlog::level::err, "error: " + printable(message));
}

void log_warning(std::string_view message) {
  log_line(spdlog::level::warn, "warning: " + printable(message));
}

void log_warnings(const std::string& file, const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings)
    log_warning(printable_line(fmt::format("{}: {}", file, warning)));
}

void log_hints(const std::vector<std::string>& hints) {
  static std::set<std::string> given;
  for (const std::string& hint : hints) {
    if (given.insert(hint).second) log_warning(hint);
  }
}

void log_info(std::string_view message) {
  log_line(spdlog::level::info, printable(message));
}

void log_detail(std::string_view message) {
  log_line(spdlog::level::debug, printable(message));
}

std::string styled(Style style, std::string_view text) {
  static constexpr std::array kCodes{0, 1, 2, 31, 32, 33, 34, 36};
  static const bool colour = has_colour();
  if (!colour || style == Style::plain || text.empty()) return std::string(text);
  return fmt::format("{0}{1}m{2}{0}0m", style_mark(), kCodes.at(static_cast<std::size_t>(style)), text);
}

}  // namespace cvocl::cli
