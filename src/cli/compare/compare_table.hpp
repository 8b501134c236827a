#pragma once

#include <string>

#include "tools/compare/compare.hpp"

namespace cvocl::cli {

/// For each device: its name, a row for each backend with a bar, the details, and the verdict.
std::string compare_tables(const tools::Comparison& comparison);

}  // namespace cvocl::cli
