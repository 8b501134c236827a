#pragma once

#include <span>

#include "bench/json.hpp"
#include "bench/suite/suite.hpp"

namespace cvocl::bench {

/// Raised whenever a saved result can no longer be read as before.
constexpr int kBenchFormat = 1;

Json json_of(std::span<const SuiteResult> suites);

}  // namespace cvocl::bench
