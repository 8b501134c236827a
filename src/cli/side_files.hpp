#pragma once

// Files that a command writes besides its result, such as --report.

#include <string>
#include <vector>

namespace cvocl::cli {

/// Throws UsageError if an output is an input or another output. Empty names do not count.
void refuse_overwriting(const std::vector<std::string>& outputs, std::vector<std::string> inputs);

}  // namespace cvocl::cli
