#pragma once

// Every command and option is declared once. The parser, the usage text and shell completion walk these
// tables.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/options/options.hpp"

namespace cvocl::cli {

struct CommandSpec {
  Command command;
  /// Empty for a filtering job.
  std::string name;
  /// "CHAIN [INPUT]"
  std::string operands;
  std::string help;
  /// Whether the first operand goes to Options::chain.
  bool starts_with_chain = false;
  int min_operands = 0;
  /// None for any number.
  std::optional<int> max_operands = 0;
};

struct OptionSpec {
  /// "--output"
  std::string name;
  /// "-o", or empty.
  std::string letter;
  /// "FILE", or "a|b" for a choice. Empty for a flag.
  std::string value_name;
  std::string help;
  /// Throws UsageError.
  std::function<void(Options& options, const std::string& value)> store;
};

struct OptionGroup {
  std::string title;
  std::vector<Command> commands;
  std::vector<OptionSpec> options;
};

const std::vector<CommandSpec>& command_table();
const CommandSpec& spec_of(Command command);
/// An option that means different things to different commands stands in several groups.
const std::vector<OptionGroup>& option_table();
/// Null if the command has no option of that name.
const OptionSpec* find_option(Command command, std::string_view name);

/// What --help prints.
std::string usage_text(Command command);

}  // namespace cvocl::cli
