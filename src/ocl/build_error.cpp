#include "ocl/build_error.hpp"

#include <fmt/format.h>

#include <iomanip>
#include <regex>
#include <sstream>

namespace cvocl::ocl {
namespace {

/// "my.cl:3" for a line of the whole program.
std::string place_of(long wanted, const std::string& source) {
  std::istringstream lines(source);
  std::string file = "generated";
  long number = 1;
  for (std::string line; --wanted > 0 && std::getline(lines, line); ++number) {
    if (!line.starts_with("#line ")) continue;
    std::istringstream directive(line.substr(line.find(' ')));
    directive >> number;
    if (std::string named; directive >> std::quoted(named)) file = named;
    --number;
  }
  return fmt::format("{}:{}", file, number);
}

/// The log in the user's terms.
std::string tidied(const std::string& log, const std::string& source) {
  // What cvocl adds to a user's code; PoCL's notes on macros, its names for built-in functions, and its last
  // line.
  static const std::regex kNoise(
      R"(__[0-9a-f]{16}\b| __attribute__\(\(always_inline\)\)| <Spelling=[^>]*>+|\b_cl_|^Device .* failed to build.*)");
  // NVIDIA and Oclgrind count the lines of the whole program, whatever #line says.
  static const std::regex kProgramLine(R"(^(?:<kernel>|input\.cl):(\d{1,9}))");
  static const std::regex kDiagnostic(R"(:\d+: (fatal error|error|warning|note): )");
  static const std::regex kNotTheUsers(R"(^(cl_kernel\.h|opencl-c[-a-z]*\.h|generated):)");
  // A log may quote a line of any length, and std::regex recurses on each character.
  constexpr std::size_t kLongestLine = 1000;

  std::istringstream lines(log.substr(0, log.find('\0')));
  std::string result;
  bool wanted = true;
  for (std::string line; std::getline(lines, line);) {
    line = std::regex_replace(line.substr(0, kLongestLine), kNoise, "");
    if (std::smatch found; std::regex_search(line, found, kProgramLine)) {
      line = place_of(std::stol(found[1]), source) + found.suffix().str();
    }
    if (std::smatch found; std::regex_search(line, found, kDiagnostic)) {
      // One wrong call gets a note, with its quotation, for each of the driver's dozens of overloads.
      wanted = found[1] == "note" ? wanted && !std::regex_search(line, kNotTheUsers) : found[1] != "warning";
    }
    if (wanted && line.find_first_not_of(" \t\r") != std::string::npos) result += "\n" + line;
  }
  return result;
}

std::string message(const std::string& device, const std::string& log, cl_int status) {
  if (!log.empty()) return fmt::format("a kernel does not compile on {}:{}", device, log);
  return fmt::format(
      "a kernel does not compile on {}: the driver gave {} and an empty build log; "
      "`cvocl check` asks the other devices",
      device, error_name(status));
}

}  // namespace

bool gives_no_reason(const std::string& log, const std::string& source) {
  return tidied(log, source).empty();
}

BuildError::BuildError(const std::string& device, const std::string& source, const std::string& log,
                       cl_int status)
    : DeviceError(message(device, tidied(log, source), status)) {}

}  // namespace cvocl::ocl
