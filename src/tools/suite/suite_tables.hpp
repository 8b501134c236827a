#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/suite/suite.hpp"

namespace cvocl::tools {

/// A table in words, for the terminal and the report alike.
struct TextTable {
  std::string title;
  /// The first row is the head, where '>' marks a column of figures. All rows are equally long.
  std::vector<std::vector<std::string>> rows;
  std::vector<std::string> notes;
};

/// The devices stand side by side. A sweep over many sizes has the full table for its largest alone, unless
/// `every_size`.
std::vector<TextTable> suite_tables(std::span<const SuiteResult> suites, bool every_size);

}  // namespace cvocl::tools
