#pragma once

#include <fmt/ranges.h>

#include <array>
#include <string>
#include <string_view>

namespace cvocl {

/// As a literal in C, with escapes for what cannot be printed.
inline std::string in_quotes(std::string_view text) {
  // fmt 8 has no {:?}, and quotes only the members of a list.
  const std::string list = fmt::format("{}", std::array{text});
  return list.substr(1, list.size() - 2);
}

}  // namespace cvocl
