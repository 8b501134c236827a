#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/commands/filter_text.hpp"
#include "cli/terminal/table.hpp"
#include "filters/registry.hpp"

namespace cvocl::cli {
namespace {

std::string terminal_list() {
  std::string text;
  std::string family;
  for (const Filter& filter : builtin_filters()) {
    if (filter.family != family) text += styled(Style::bold, filter.family) + "\n";
    family = filter.family;
    text += fmt::format("  {} {}\n", styled(Style::cyan, fmt::format("{:<11}", filter.name)),
                        wrapped(filter.help, std::string(14, ' '), 84));
  }
  return text + "\n`cvocl help FILTER` shows a filter's parameters.\n";
}

std::string markdown_cell(std::string_view text) {
  std::string cell;
  for (const char letter : text) {
    if (std::string_view("|*<").find(letter) != std::string_view::npos) cell += '\\';
    cell += letter;
  }
  return cell;
}

std::string markdown_param(const Param& param) {
  std::vector<std::string> facts;
  if (param.kind != Param::Kind::text) facts.push_back(param.range());
  if (param.fallback) facts.push_back("default " + *param.fallback);
  if (param.required()) facts.emplace_back("required");
  const std::string brackets = facts.empty() ? "" : fmt::format(" ({})", fmt::join(facts, "; "));
  return fmt::format("`{}`{}: {}", param.name, markdown_cell(brackets), markdown_cell(param.help));
}

std::string markdown_list() {
  std::string text;
  std::string family;
  for (const Filter& filter : builtin_filters()) {
    if (filter.family != family) {
      text += fmt::format("{}### {}\n\n| Filter | What it does | Parameters, in order |\n|---|---|---|\n",
                          text.empty() ? "" : "\n", filter.family);
    }
    family = filter.family;
    std::vector<std::string> params;
    params.reserve(filter.params.size());
    for (const Param& param : filter.params) params.push_back(markdown_param(param));
    text += fmt::format("| `{}` | {} | {} |\n", filter.name, markdown_cell(filter.help),
                        fmt::join(params, "<br>"));
  }
  return text;
}

}  // namespace

ExitStatus list_command(const Options& options) {
  if (options.json) {
    nlohmann::ordered_json document;
    for (const Filter& filter : builtin_filters()) document["filters"].push_back(filter_json(filter));
    print_json(document);
  } else {
    print(options.markdown ? markdown_list() : terminal_list());
  }
  return ExitStatus::done;
}

}  // namespace cvocl::cli
