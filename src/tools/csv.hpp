#pragma once

#include <string>
#include <string_view>

#include "core/text.hpp"

namespace cvocl::tools {

/// Whether a spreadsheet might run it.
inline bool is_formula(std::string_view text) {
  return text.find_first_of("\t\r") == 0 || trimmed(text).find_first_of("=+-@") == 0;
}

/// Quoted, and kept from being run as a formula.
inline std::string csv_text(std::string_view text) {
  std::string field = is_formula(text) ? "\"'" : "\"";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return field + '"';
}

/// The same only where it is needed, also where cells end at semicolons or tabs.
inline std::string csv_cell(std::string_view text) {
  const bool is_plain =
      text == "-" || (!is_formula(text) && text.find_first_of("\",;\t\r\n") == std::string_view::npos);
  return is_plain ? std::string(text) : csv_text(text);
}

}  // namespace cvocl::tools
