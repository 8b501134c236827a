#include "ocl/build_error.hpp"

#include <fmt/format.h>

#include <regex>
#include <sstream>

namespace cvocl::ocl {
namespace {

/// Takes out what the user did not write: the suffix that keeps a file's names apart from those of others,
/// PoCL's notes on macros and its names for built-in functions, and its closing line.
std::string tidied(const std::string& log) {
  static const std::regex kNoise(
      R"(__[0-9a-f]{16}\b| <Spelling=[^>]*>+|\b_cl_|^Device .* failed to build.*)");
  // A log may quote a line of any length, and std::regex recurses on each character.
  constexpr std::size_t kLongestLine = 400;
  std::istringstream lines(log.substr(0, log.find('\0')));
  std::string result;
  for (std::string line; std::getline(lines, line);) {
    line = std::regex_replace(line.substr(0, kLongestLine), kNoise, "");
    if (line.find_first_not_of(" \t\r") != std::string::npos) result += "\n" + line;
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

BuildError::BuildError(const std::string& device, const std::string& log, cl_int status)
    : DeviceError(message(device, tidied(log), status)) {}

}  // namespace cvocl::ocl
