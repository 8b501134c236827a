// Each shell's script hands the words so far to `cvocl completion words`, which prints a line of
// "WORD<tab>HELP" for each candidate, then ":chain" and ":files" where they apply. People keep copies of the
// scripts, so that format must not change.

#include <map>

#include "cli/commands.hpp"
#include "cli/completion/candidates.hpp"
#include "cli/terminal/console.hpp"
#include "core/param.hpp"

namespace cvocl::cli {

ExitStatus completion_command(const Options& options) {
  const std::vector<std::string>& words = options.inputs;
  if (words.front() != "words" || words.size() < 2) {
    Param::choice("the shell", {"bash", "zsh", "fish"}, "").check(words.front());
    const std::map<std::string_view, std::string_view> scripts{
#include "completion_scripts.inc"
    };
    print(scripts.at("cvocl." + words.front()));
    return ExitStatus::done;
  }
  const Candidates found = candidates({words.begin() + 1, words.end() - 1}, words.back());
  std::string text;
  for (const auto& [word, help] : found.words) text.append(word).append("\t").append(help).append("\n");
  print(text + (found.chain ? ":chain\n" : "") + (found.files ? ":files\n" : ""));
  return ExitStatus::done;
}

}  // namespace cvocl::cli
