#include "cli/side_files.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "core/error.hpp"
#include "io/output_file.hpp"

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

std::vector<std::string> files_of(const Chain& chain) {
  std::vector<std::string> files;
  for (const Link& link : chain) {
    files.insert(files.end(), link.filter.source_files.begin(), link.filter.source_files.end());
    for (const Param& param : link.filter.params) {
      if (param.names_file && link.args.has(param.name)) files.push_back(link.args.text(param.name));
    }
  }
  return files;
}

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

void write_text_file(const std::string& path, std::string_view text) {
  OutputFile file(path);
  file.write(text.data(), text.size());
  file.commit();
}

}  // namespace cvocl::cli
