#include "filters/common/text_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "core/error.hpp"

namespace cvocl {

std::string read_text_file(const std::string& path, std::size_t most_mebibytes, std::string_view way_out) {
  const auto refuse = [&](std::string_view cause) {
    throw UsageError(fmt::format("cannot read {}: {}", path, cause));
  };
  std::error_code error;
  // A chain may read its files again, which a pipe would not survive.
  if (std::filesystem::is_other(path, error)) refuse("it is a pipe or a device; save its text in a file");
  const std::uintmax_t bytes = std::filesystem::file_size(path, error);
  if (error) refuse(error.message());
  if (bytes > most_mebibytes << 20) {
    refuse(fmt::format("it is over the limit of {} MiB; {}", most_mebibytes, way_out));
  }
  std::string text(bytes, '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text))) {
    refuse(std::generic_category().message(errno));
  }
  if (text.find('\0') != std::string::npos) refuse("it is not UTF-8 text; save it as UTF-8");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return with_plain_spacing(std::move(text));
}

std::string with_plain_spacing(std::string text) {
  std::size_t kept = std::min(text.find('\r'), text.find('\xC2'));
  if (kept == std::string::npos) return text;
  for (std::size_t at = kept; at < text.size(); ++at) {
    const bool no_break = text[at] == '\xC2' && text[at + 1] == '\xA0';
    if (no_break || (text[at] == '\r' && text[at + 1] == '\n')) ++at;
    text[kept++] = no_break ? ' ' : text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
  return text;
}

}  // namespace cvocl
