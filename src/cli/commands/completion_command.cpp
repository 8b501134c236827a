// Each shell's script hands the words so far to `cvocl completion words`, which prints the candidates.

#include <algorithm>
#include <utility>

#include "cli/commands.hpp"
#include "cli/options/option_table.hpp"
#include "cli/options/option_values.hpp"
#include "cli/terminal/console.hpp"
#include "filters/registry.hpp"

namespace cvocl::cli {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view kBash = R"sh(_cvocl() {
  local line=${COMP_LINE:0:COMP_POINT} words
  read -ra words <<<"$line"
  [[ $line == *' ' ]] && words+=('')
  mapfile -t COMPREPLY < <("${words[0]}" completion words -- "${words[@]:1}" 2>/dev/null)
  # Bash replaces only what follows the last : or =.
  local typed=${words[-1]%"$2"}
  COMPREPLY=("${COMPREPLY[@]#"$typed"}")
  [[ ${COMPREPLY[0]-} == *= ]] && compopt -o nospace
  return 0
}
complete -o default -F _cvocl cvocl
)sh";

constexpr std::string_view kZsh = R"sh(#compdef cvocl
_cvocl() {
  local -a offered=(${(f)"$($words[1] completion words -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -Q -S '' -- ${(M)offered:#*=}
  compadd -Q -- ${offered:#*=}
  (( $#offered )) || _files
}
if [[ $funcstack[1] == _cvocl ]]; then _cvocl "$@"; else compdef _cvocl cvocl; fi
)sh";

constexpr std::string_view kFish = R"sh(function __cvocl_words
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    $words[1] completion words -- $words[2..] "$current" 2>/dev/null
end
complete -c cvocl -a '(__cvocl_words)'
)sh";

/// Whole words that continue the chain `typed`.
Words chain_candidates(const std::string& typed) {
  const std::size_t stage_start = typed.rfind(',') + 1;
  const std::size_t part_start = std::max(stage_start, typed.rfind(':') + 1);
  const std::string head = typed.substr(0, part_start);
  Words words;
  for (const Filter& filter : builtin_filters()) {
    if (part_start == stage_start) words.push_back(head + filter.name);
    if (!typed.substr(stage_start).starts_with(filter.name + ":")) continue;
    for (const Param& param : filter.params) {
      const std::string named = head + param.name + "=";
      if (!typed.starts_with(named)) words.push_back(named);
      for (const std::string& choice : param.choices) {
        if (typed.starts_with(named)) words.push_back(named + choice);
        if (&param == &filter.params.front()) words.push_back(head + choice);
      }
    }
  }
  return words;
}

Words lower_case_choices(const std::string& text) {
  Words choices = text.find('|') == std::string::npos ? Words() : split(text, '|');
  std::erase_if(choices, [](const std::string& choice) { return choice.front() < 'a'; });
  return choices;
}

Words candidates(const Words& before, const std::string& typed) {
  const CommandSpec* command = &spec_of(Command::run);
  const OptionSpec* awaiting_value = nullptr;
  int operands = 0;
  for (const std::string& word : before) {
    if (std::exchange(awaiting_value, nullptr) != nullptr) continue;
    const auto named = std::ranges::find(command_table(), word, &CommandSpec::name);
    if (word.starts_with('-')) {
      const OptionSpec* option = find_option(command->command, word);
      if (option != nullptr && !option->value_name.empty()) awaiting_value = option;
      if (word == "--expr") ++operands;
    } else if (operands == 0 && command->name.empty() && named != command_table().end()) {
      command = &*named;
    } else {
      ++operands;
    }
  }
  if (awaiting_value != nullptr) {
    return awaiting_value->value_name == "CHAIN" ? chain_candidates(typed)
                                                 : lower_case_choices(awaiting_value->value_name);
  }

  Words words;
  if (typed.starts_with('-')) {
    for (const OptionGroup& group : option_table()) {
      if (std::ranges::count(group.commands, command->command) == 0) continue;
      for (const OptionSpec& option : group.options) words.push_back(option.name);
    }
    words.emplace_back("--help");
  } else if (operands == 0) {
    const bool takes_chain =
        command->command == Command::help || command->operands.find("CHAIN") != std::string::npos;
    words = takes_chain ? chain_candidates(typed) : lower_case_choices(command->operands);
    for (const CommandSpec& other : command_table()) {
      if (command->name.empty() && !other.name.empty()) words.push_back(other.name);
    }
  }
  return words;
}

}  // namespace

ExitStatus completion_command(const Options& options) {
  const Words& words = options.inputs;
  if (words.front() != "words" || words.size() < 2) {
    Param::choice("the shell", {"bash", "zsh", "fish"}, "").check(words.front());
    print(words.front() == "bash" ? kBash : words.front() == "zsh" ? kZsh : kFish);
    return ExitStatus::done;
  }
  for (const std::string& word : candidates({words.begin() + 1, words.end() - 1}, words.back())) {
    if (word.starts_with(words.back())) print(word + "\n");
  }
  return ExitStatus::done;
}

}  // namespace cvocl::cli
