#pragma once

#include <string>

#include "tools/compare/compare.hpp"

namespace cvocl::cli {

/// The outputs and columns, each table with an empty line after it.
std::string checked_tables(const tools::Checked& checked);

/// For each device: its name, a row for each backend with a bar, the details, and the verdict.
std::string compare_tables(const tools::Comparison& comparison);

}  // namespace cvocl::cli
