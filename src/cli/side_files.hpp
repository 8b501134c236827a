#pragma once

// Files that a command writes besides its result, such as --report.

#include <string>
#include <string_view>
#include <vector>

namespace cvocl::cli {

/// Throws UsageError if an output is an input or another output. Empty names do not count.
void refuse_overwriting(const std::vector<std::string>& outputs, std::vector<std::string> inputs);

/// The file appears whole or not at all. Throws IoError.
void write_text_file(const std::string& path, std::string_view text);

}  // namespace cvocl::cli
