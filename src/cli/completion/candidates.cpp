#include "cli/completion/candidates.hpp"

#include <algorithm>
#include <utility>

#include "cli/options/option_table.hpp"
#include "cli/options/option_values.hpp"
#include "io/encode_settings.hpp"
#include "io/still_format.hpp"
#include "ocl/devices.hpp"
#include "tools/suite/filter_bench.hpp"

namespace cvocl::cli {
namespace {

using Words = std::vector<std::string>;

/// What the words before the cursor amount to.
struct Context {
  const CommandSpec* command = &spec_of(Command::run);
  int operands = 0;
  const OptionSpec* awaiting_value = nullptr;
  bool past_options = false;
};

/// An option may stand before the command that it belongs to.
const OptionSpec* option_spelled(const std::string& word, Command command) {
  const OptionSpec* found = find_option(command, word);
  for (const OptionGroup& group : option_table()) {
    for (const OptionSpec& option : group.options) {
      if (found == nullptr && (word == option.name || word == option.letter)) found = &option;
    }
  }
  return found;
}

Context context_of(const Words& before) {
  Context context;
  for (const std::string& word : before) {
    if (std::exchange(context.awaiting_value, nullptr) != nullptr) continue;
    const auto named = std::ranges::find(command_table(), word, &CommandSpec::name);
    if (!context.past_options && word.size() > 1 && word.starts_with('-')) {
      context.past_options = word == "--";
      const OptionSpec* option = option_spelled(word, context.command->command);
      if (option != nullptr && !option->value_name.empty()) context.awaiting_value = option;
      if (word == "--expr" || word.starts_with("--expr=")) ++context.operands;
    } else if (context.operands == 0 && context.command->name.empty() && named != command_table().end()) {
      context.command = &*named;
    } else {
      ++context.operands;
    }
  }
  return context;
}

Candidates among(const Words& words) {
  Candidates found;
  for (const std::string& word : words) found.words.push_back({word, ""});
  return found;
}

/// Of "N|gpu|all", the words that stand for themselves.
Words literal_choices(const std::string& text) {
  Words choices = text.find('|') == std::string::npos ? Words() : split(text, '|');
  std::erase_if(choices, [](const std::string& choice) { return choice.front() < 'a'; });
  return choices;
}

Words format_words() {
  Words words;
  for (const StillFormat& format : still_formats()) words.emplace_back(format.extensions.front());
  words.insert(words.end(), {"mp4", "mkv", "mov", "webm", "y4m"});
  return words;
}

Words choices_of(const OptionSpec& option, Command command) {
  if (option.name == "--size" || option.name == "--sizes") return {"720p", "1080p", "4k", "8k"};
  Words choices = literal_choices(option.value_name);
  if (option.name == "--format") {
    choices = format_words();
  } else if (option.name == "--only") {
    if (command == Command::bench) choices = {"transfers", "matmul", "filters"};
    for (const tools::FilterCase& row : tools::standard_cases()) {
      const std::string name = row.chain.substr(0, row.chain.find_first_of(":,"));
      if (std::ranges::count(choices, name) == 0) choices.push_back(name);
    }
  }
  return choices;
}

Candidates encode_candidates(const std::string& typed) {
  const std::string before = typed.substr(0, typed.rfind(':') + 1);
  const bool wants_value = typed.find('=', before.size()) != std::string::npos;
  Candidates found;
  const auto offer = [&](const std::string& word, const std::string& help) {
    if (std::ranges::count(found.words, before + word, &Candidate::word) == 0)
      found.words.push_back({before + word, help});
  };
  for (const EncodeKey& key : encode_keys()) {
    const Param& param = key.param;
    if (!wants_value) offer(param.name + (key.is_switch() ? "" : "="), param.help);
    for (const std::string& choice : wants_value ? param.choices : Words())
      offer(param.name + "=" + choice, "");
  }
  found.chain = true;
  return found;
}

Candidates option_values(const OptionSpec& option, Command command, const std::string& typed) {
  const std::string& kind = option.value_name;
  if (kind == "CHAIN") return chain_candidates(typed);
  if (option.name == "--encode") return encode_candidates(typed);
  Candidates found = among(choices_of(option, command));
  found.files = kind == "OUT" || kind == "MODULE" || kind.starts_with("FILE") || kind.ends_with(".json");
  if (kind == "LIST") {
    for (Candidate& candidate : found.words) candidate.word.insert(0, typed, 0, typed.rfind(',') + 1);
  } else if (option.name == "--device") {
    // The one completion that loads drivers.
    for (const ocl::PlatformInfo& platform : ocl::platforms()) {
      for (const ocl::DeviceInfo& device : platform.devices) {
        if (device.available) found.words.push_back({std::to_string(device.index), device.name});
      }
    }
  }
  return found;
}

Candidates options(Command command, const std::string& typed) {
  Candidates found;
  if (const std::size_t equals = typed.find('='); equals != std::string::npos) {
    const OptionSpec* option = option_spelled(typed.substr(0, equals), command);
    if (option != nullptr) found = option_values(*option, command, typed.substr(equals + 1));
    for (Candidate& candidate : found.words) candidate.word.insert(0, typed, 0, equals + 1);
    return found;
  }
  for (const OptionGroup& group : option_table()) {
    if (std::ranges::count(group.commands, command) == 0) continue;
    for (const OptionSpec& option : group.options) {
      found.words.push_back({option.name, option.help});
      if (typed == option.letter) found.words.push_back({option.letter, option.help});
    }
  }
  found.words.push_back({"--help", "Show the options"});
  if (command == Command::run) found.words.push_back({"--version", "Print the version"});
  return found;
}

Candidates operands(const Context& context, const std::string& typed) {
  const CommandSpec& command = *context.command;
  if (command.command == Command::completion) {
    return context.operands == 0 ? among(literal_choices(command.operands)) : Candidates();
  }
  if (command.max_operands && context.operands >= *command.max_operands) return {};
  const auto takes = [&](const char* operand) { return command.operands.find(operand) != std::string::npos; };
  const bool wants_chain =
      takes("CHAIN...") || (context.operands == 0 && (takes("CHAIN") || takes("FILTER")));
  if (!wants_chain) return {.files = true};

  Candidates found = chain_candidates(typed);
  found.files = found.files || takes("IMAGE");
  if (command.command == Command::help) {
    found.chain = false;
    for (Candidate& filter : found.words) {
      if (filter.word.ends_with(':')) filter.word.pop_back();
    }
    for (const std::string& format : format_words()) found.words.push_back({format, "A format's settings"});
  }
  if (command.command == Command::run || command.command == Command::help) {
    for (const CommandSpec& other : command_table()) {
      if (!other.name.empty()) found.words.push_back({other.name, other.help});
    }
  }
  return found;
}

}  // namespace

Candidates candidates(const Words& before, const std::string& typed) {
  const Context context = context_of(before);
  const Command command = context.command->command;
  Candidates found;
  if (context.awaiting_value != nullptr) {
    found = option_values(*context.awaiting_value, command, typed);
  } else {
    found =
        typed.starts_with('-') && !context.past_options ? options(command, typed) : operands(context, typed);
  }
  std::erase_if(found.words, [&](const Candidate& candidate) {
    // Tabs and line ends would break the list that the shell reads.
    return !candidate.word.starts_with(typed) || candidate.word.find_first_of("\t\n") != std::string::npos;
  });
  const bool only_a_command =
      found.words.size() == 1 &&
      std::ranges::count(command_table(), found.words.front().word, &CommandSpec::name) > 0;
  found.chain = found.chain && !found.words.empty() && !only_a_command;
  return found;
}

}  // namespace cvocl::cli
