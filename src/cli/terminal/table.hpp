#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/terminal/console.hpp"

namespace cvocl::cli {

struct Cell {
  Cell() = default;
  Cell(const char* content) : text(content) {}
  Cell(std::string content, Style look = Style::plain) : text(std::move(content)), style(look) {}

  std::string text;
  Style style = Style::plain;
};

/// Aligned columns for a terminal. A column that is empty in every row is left out, with its heading.
class Table {
 public:
  /// A heading that starts with '>' aligns its column to the right. With no text in any, there is no head.
  explicit Table(const std::vector<std::string>& headings);

  /// A row may be short.
  void add(std::vector<Cell> row);
  [[nodiscard]] std::string text(std::string_view indent = "  ") const;

 private:
  std::vector<Cell> head_;
  std::vector<bool> to_right_;
  std::vector<std::vector<Cell>> rows_;
};

std::string repeated(std::string_view piece, int count);

/// `text` broken at spaces into lines of about `width`, each but the first after `indent`.
std::string wrapped(std::string_view text, std::string_view indent, std::size_t width = 96);

}  // namespace cvocl::cli
