#include <fmt/format.h>

#include <filesystem>

#include "cli/commands.hpp"
#include "cli/terminal/console.hpp"
#include "core/error.hpp"
#include "filters/user/user_filter.hpp"
#include "graph/chain.hpp"
#include "io/output_file.hpp"

namespace cvocl::cli {

ExitStatus new_command(const Options& options) {
  const std::string& path = options.inputs.front();
  if (!names_kernel_file(path)) {
    throw UsageError(fmt::format("a kernel's name ends in .cl; try cvocl new {}.cl", path));
  }
  std::error_code ignored;
  if (std::filesystem::exists(std::filesystem::symlink_status(path, ignored))) {
    throw IoError(path + " exists already, and is left as it is; choose another name");
  }
  std::string text = kernel_file("user/starter.cl").text;
  constexpr std::string_view kSlot = "FILE";
  const std::string name = escape_for_chain(std::filesystem::path(path).filename().string());
  for (std::size_t at = 0; (at = text.find(kSlot, at)) != std::string::npos; at += name.size()) {
    text.replace(at, kSlot.size(), name);
  }
  write_text_file(path, text);
  if (!options.quiet) print(fmt::format("wrote {}; try: cvocl {} photo.jpg\n", path, escape_for_chain(path)));
  return ExitStatus::done;
}

}  // namespace cvocl::cli
