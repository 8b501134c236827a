#pragma once

#include <span>

#include "tools/json.hpp"
#include "tools/suite/suite.hpp"

namespace cvocl::tools {

/// Raised whenever a saved result can no longer be read as before.
constexpr int kBenchFormat = 1;

Json json_of(std::span<const SuiteResult> suites);

}  // namespace cvocl::tools
