#include "cli/terminal/table.hpp"

#include <algorithm>

namespace cvocl::cli {
namespace {

/// Counts characters, not bytes, and skips the escape sequences of styled().
int width_of(std::string_view text) {
  int width = 0;
  bool in_escape = false;
  for (const char byte : text) {
    in_escape = in_escape || byte == '\x1b';
    if (!in_escape && (byte & 0xc0) != 0x80) ++width;
    in_escape = in_escape && byte != 'm';
  }
  return width;
}

}  // namespace

Table::Table(const std::vector<std::string>& headings) {
  for (const std::string& heading : headings) {
    to_right_.push_back(heading.starts_with('>'));
    head_.emplace_back(heading.substr(to_right_.back() ? 1 : 0), Style::dim);
  }
}

void Table::add(std::vector<Cell> row) {
  row.resize(head_.size());
  rows_.push_back(std::move(row));
}

std::string Table::text(std::string_view indent) const {
  std::vector<int> widths(head_.size());
  for (std::size_t column = 0; column < widths.size(); ++column) {
    for (const auto& row : rows_) widths[column] = std::max(widths[column], width_of(row[column].text));
    if (widths[column] > 0) widths[column] = std::max(widths[column], width_of(head_[column].text));
  }
  const auto line_of = [&](const std::vector<Cell>& row) {
    std::string line(indent);
    for (std::size_t column = 0; column < widths.size(); ++column) {
      if (widths[column] == 0) continue;
      const std::string content = styled(row[column].style, row[column].text);
      const std::string padding(widths[column] - width_of(content), ' ');
      line += to_right_[column] ? padding + content : content + padding;
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    return line + '\n';
  };
  std::string text = line_of(head_);
  if (text == "\n") text.clear();
  for (const auto& row : rows_) text += line_of(row);
  return text;
}

std::string repeated(std::string_view piece, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += piece;
  return text;
}

std::string wrapped(std::string_view text, std::string_view indent, std::size_t width) {
  std::string lines;
  while (text.size() > width) {
    const std::size_t space = std::min(text.rfind(' ', width), text.find(' ', width));
    if (space == std::string_view::npos) break;
    lines.append(text.substr(0, space)).append("\n").append(indent);
    text.remove_prefix(space + 1);
  }
  return lines.append(text);
}

}  // namespace cvocl::cli
