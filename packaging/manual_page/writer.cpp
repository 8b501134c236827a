// cvocl_manual_writer TEMPLATE PAGE fills the manual page in from the option table and the filters'
// declarations.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <sstream>

#include "cli/commands/filter_text.hpp"
#include "cli/options/option_table.hpp"
#include "filters/user/user_filter.hpp"
#include "graph/flow_steps.hpp"

namespace cvocl::cli {
namespace {

/// `text` as roff, with what stands between backquotes in bold.
std::string roff(std::string_view text) {
  std::string result = text.starts_with('.') ? "\\&" : "";
  bool bold = false;
  for (const char letter : text) {
    if (letter == '`') {
      bold = !bold;
      result += bold ? "\\fB" : "\\fR";
    } else if (letter == '\'') {
      result += "\\(aq";
    } else {
      if (letter == '\\' || letter == '-') result += '\\';
      result += letter == '\\' ? 'e' : letter;
    }
  }
  return result;
}

std::string entry(std::string_view name, std::string_view operands, std::string_view help) {
  return fmt::format(".TP\n\\fB{}\\fR{}\n{}{}\n", roff(name),
                     operands.empty() ? "" : "\\fI" + roff(operands) + "\\fR", roff(help),
                     help.ends_with('.') ? "" : ".");
}

std::string after_space(const std::string& text) {
  return text.empty() ? "" : " " + text;
}

std::string commands() {
  std::string text;
  for (const CommandSpec& spec : command_table()) {
    if (!spec.name.empty()) text += entry(spec.name, after_space(spec.operands), spec.help);
  }
  return text;
}

std::string applies_to(const OptionGroup& group) {
  if (group.commands.size() == command_table().size()) return "every command";
  std::vector<std::string> names;
  names.reserve(group.commands.size());
  for (const Command command : group.commands) {
    names.push_back(command == Command::run ? "running a chain" : "`" + spec_of(command).name + "`");
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string options() {
  std::string text;
  for (const OptionGroup& group : option_table()) {
    text += fmt::format(".SS {}\nFor {}.\n", roff(group.title), roff(applies_to(group)));
    for (const OptionSpec& option : group.options) {
      const std::string letter = option.letter.empty() ? "" : option.letter + ", ";
      text += entry(letter + option.name, after_space(option.value_name), option.help);
    }
  }
  return text;
}

std::string filter_entry(const Filter& filter) {
  std::string text = entry(filter.name, synopsis(filter).substr(filter.name.size()), filter.help);
  if (filter.params.empty()) return text;
  text += ".RS\n";
  for (const Param& param : filter.params) {
    const std::string fallback = param.fallback ? "; default " + *param.fallback : "";
    std::string range = roff(param.range());
    // A long list of choices may break after any of them.
    for (std::size_t bar = 0; (bar = range.find('|', bar)) != std::string::npos;) range.insert(++bar, "\\:");
    const std::string facts = range == "text" ? "" : fmt::format(" ({}{})", range, roff(fallback));
    text += fmt::format(".TP 10\n\\fB{}\\fR\n{}{}.\n", roff(param.name), roff(param.help), facts);
  }
  return text + ".RE\n";
}

std::string filters() {
  std::vector<Filter> all = builtin_steps();
  all.push_back(expression_filter());
  std::string text;
  std::string family;
  for (const Filter& filter : all) {
    if (filter.family != family) text += fmt::format(".SS {}\n", roff(filter.family));
    family = filter.family;
    text += filter_entry(filter);
  }
  return text;
}

}  // namespace
}  // namespace cvocl::cli

int main(int argc, char** argv) try {
  using namespace cvocl::cli;
  if (argc != 3) throw std::invalid_argument("usage: cvocl_manual_writer TEMPLATE PAGE");
  std::ostringstream form;
  if (!(form << std::ifstream(argv[1]).rdbuf())) throw std::runtime_error("cannot read the template");
  std::ofstream page(argv[2]);
  page << fmt::format(fmt::runtime(form.str()), fmt::arg("version", CVOCL_VERSION),
                      fmt::arg("commands", commands()), fmt::arg("options", options()),
                      fmt::arg("filters", filters()));
  if (!page.flush()) throw std::runtime_error("cannot write the manual page");
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
