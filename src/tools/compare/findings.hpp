#pragma once

// What a comparison found, in words and as JSON.

#include <string>

#include "tools/compare/compare.hpp"
#include "tools/json.hpp"

namespace cvocl::tools {

std::string verdict_on_faults(const std::vector<std::string>& faults, const Checked& checked);

/// One sentence on who wins and whether the pixels are right.
std::string verdict(const DeviceComparison& comparison);

/// The first device's results, and with several devices a list of all.
Json json_of(const Comparison& comparison);

}  // namespace cvocl::tools
