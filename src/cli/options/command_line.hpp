#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace cvocl::cli {

/// The arguments sorted into options and other words, before any meaning is given to them.
struct CommandLine {
  /// By long name. A flag's value is empty; of a repeated option, the last counts.
  std::map<std::string, std::string> options;
  /// Those that were given more than once.
  std::set<std::string> repeated;
  std::vector<std::string> words;
};

/// Knows every option of option_table(), --help and --version. Throws UsageError.
CommandLine split_command_line(const std::vector<std::string>& arguments);

}  // namespace cvocl::cli
