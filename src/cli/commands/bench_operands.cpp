#include "cli/commands/bench_operands.hpp"

#include <algorithm>
#include <filesystem>

#include "graph/chain.hpp"
#include "io/still.hpp"
#include "io/test_input.hpp"

namespace cvocl::cli {
namespace {

bool names_image(const std::string& word) {
  if (is_test_input(word) || word == "-") return true;
  if (word.find_first_of(":,") == std::string::npos && format_of_path(word) != nullptr) return true;
  std::error_code missing;
  return std::filesystem::is_regular_file(word, missing) && sniff_format(word) != nullptr;
}

}  // namespace

BenchOperands bench_operands(const Options& options, std::vector<std::string> sections) {
  BenchOperands operands;
  for (const std::string& word : options.inputs) {
    if (names_image(word)) {
      operands.files.push_back(operands.image = word);
      operands.size = is_test_input(word) ? std::optional(test_input_shape(word).size()) : std::nullopt;
    } else {
      std::ranges::copy(files_of(parse_chain(word)), std::back_inserter(operands.files));
      operands.filters.push_back({word});
    }
  }
  operands.own_chains = !operands.filters.empty();

  const auto wanted = [&](const std::string& name) { return std::ranges::count(options.only, name) > 0; };
  const bool whole_table = !operands.own_chains && (options.only.empty() || wanted("filters"));
  for (const tools::FilterCase& filter : tools::standard_cases()) {
    const std::string name = filter.chain.substr(0, filter.chain.find_first_of(":,"));
    if (std::ranges::count(sections, name) == 0) sections.push_back(name);
    if (whole_table || wanted(name)) operands.filters.push_back(filter);
  }
  for (const std::string& name : options.only) Param::choice("--only", sections, "").check(name);
  return operands;
}

}  // namespace cvocl::cli
