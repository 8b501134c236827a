#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/commands/filter_text.hpp"
#include "cli/options/option_table.hpp"
#include "cli/terminal/table.hpp"
#include "core/error.hpp"
#include "graph/chain.hpp"

namespace cvocl::cli {
namespace {

std::string filter_help(const Filter& filter) {
  std::string text = fmt::format("{}\n{}\n", styled(Style::bold, synopsis(filter)), wrapped(filter.help, ""));
  if (!filter.params.empty()) {
    Table table({"parameter", "takes", "default", ""});
    for (const Param& param : filter.params) {
      table.add({{param.name, Style::cyan}, param.range(), default_text(param), param.help});
    }
    text += "\n" + table.text();
  }
  if (!filter.examples.empty()) text += "\nExamples:\n";
  for (const std::string& example : filter.examples) text += fmt::format("  cvocl {} photo.jpg\n", example);
  return text;
}

}  // namespace

ExitStatus help_command(const Options& options) {
  for (const CommandSpec& spec : command_table()) {
    if (spec.name != options.chain) continue;
    if (options.json) throw UsageError("help --json needs a filter; `cvocl list --json` gives all of them");
    print(usage_text(spec.command));
    return ExitStatus::done;
  }
  const ParsedChain chain = parse_chain(options.chain, {.allow_missing = true});
  if (chain.size() > 1) throw UsageError("help takes one filter; `cvocl explain CHAIN` describes a chain");
  const Filter& filter = chain.front().filter;
  if (options.json) {
    print_json(filter_json(filter));
  } else {
    print(filter_help(filter));
  }
  return ExitStatus::done;
}

}  // namespace cvocl::cli
