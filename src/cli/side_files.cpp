#include "cli/side_files.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "core/error.hpp"

namespace cvocl::cli {
namespace {

bool same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  namespace fs = std::filesystem;
  std::error_code missing;
  if (fs::equivalent(a, b, missing)) return true;
  const fs::path whole = fs::weakly_canonical(fs::absolute(a), missing);
  return !whole.empty() && whole == fs::weakly_canonical(fs::absolute(b), missing);
}

}  // namespace

void refuse_overwriting(const std::vector<std::string>& outputs, std::vector<std::string> inputs) {
  std::erase(inputs, "");
  for (const std::string& output : outputs) {
    if (output.empty()) continue;
    for (const std::string& other : inputs) {
      if (!same_file(output, other)) continue;
      throw UsageError(
          fmt::format("writing {} would replace {}, which this command reads or writes too; choose "
                      "another name",
                      output, other));
    }
    inputs.push_back(output);
  }
}

}  // namespace cvocl::cli
