#include "cli/job/number_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <numeric>
#include <system_error>
#include <utility>

#include "cli/terminal/console.hpp"
#include "io/unfinished_recording.hpp"
#include "tools/csv.hpp"
#include "tools/json.hpp"

namespace cvocl::cli {
namespace {

constexpr int kPlaceRank = 1;
constexpr int kKeyRank = 5;
constexpr int kNumberRank = 6;

/// "2025-03-01T14:05:09.250+01:00"
std::string local_time_text(std::int64_t milliseconds) {
  const std::time_t seconds = milliseconds / 1000;
  std::tm parts{};
  localtime_r(&seconds, &parts);
  const long minutes = std::abs(parts.tm_gmtoff / 60);
  // Clang 21 does not compile fmt 10's own formatter of dates.
  std::array<char, 32> date{};
  std::strftime(date.data(), date.size(), "%FT%T", &parts);
  return fmt::format("{}.{:03}{}{:02}:{:02}", date.data(), milliseconds % 1000,
                     parts.tm_gmtoff < 0 ? '-' : '+', minutes / 60, minutes % 60);
}

}  // namespace

void NumberTable::check_name(const std::string& path) {
  const std::string extension = extension_of(path);
  if (path == "-" || extension == "csv" || extension == "jsonl") return;
  throw UsageError(
      fmt::format("--table cannot be \"{}\"; it takes FILE.csv, FILE.jsonl, or - for CSV on stdout", path));
}

NumberTable::NumberTable(const std::string& path, bool streams, std::optional<int> duplicate_bits)
    : path_(path),
      is_csv_(extension_of(path) != "jsonl"),
      streams_(streams),
      file_(path == "-" ? nullptr : std::make_unique<OutputFile>(path)),
      duplicates_(duplicate_bits) {}

std::size_t NumberTable::column_of(const std::string& name, int rank) {
  const auto column =
      static_cast<std::size_t>(std::ranges::find(columns_, name, &Heading::name) - columns_.begin());
  ++now_.second;
  if (column == columns_.size()) {
    columns_.push_back({name, rank});
    first_seen_.push_back(now_);
  }
  first_seen_[column] = std::min(first_seen_[column], now_);
  return column;
}

NumberTable::Line NumberTable::line_of(const std::string& input, const PlacedRow& row) {
  Line line;
  const auto put = [&](std::string name, int rank, std::string text) {
    std::size_t column = column_of(name, rank);
    // A key of each may be named like a column.
    while (column < line.size() && !line[column].empty()) column = column_of(name += "_2", rank);
    line.resize(std::max(line.size(), column + 1));
    line[column] = std::move(text);
  };
  const auto letters = [&](const std::string& text) {
    return is_csv_ ? tools::csv_cell(text) : tools::json_text(text);
  };
  const auto digits = [&](double number) -> std::string {
    if (is_csv_) return std::isnan(number) ? "nan" : fmt::format("{}", number);
    return std::isfinite(number) ? fmt::format("{}", number) : "null";
  };
  const std::string& file = row.file.empty() ? input : row.file;
  // With ./ in front, a name that looks like a formula is still the file's.
  put("input", 0, letters(is_csv_ && file != "-" && tools::is_formula(file) ? "./" + file : file));
  if (row.page) put("page", kPlaceRank, digits(*row.page));
  if (row.frame) {
    put("frame", kPlaceRank + 1, digits(row.frame->number));
    put("time", kPlaceRank + 2, digits(std::round(row.frame->seconds * 1e6) / 1e6));
    if (row.frame->clock) put("clock", kPlaceRank + 3, letters(local_time_text(*row.frame->clock)));
  }
  for (const auto& [key, value] : row.keys)
    put(key, kKeyRank, is_csv_ && parse_number(value) ? value : letters(value));
  for (const auto& [column, number] : row.cells) {
    const auto* text = std::get_if<std::string>(&number.value);
    put(column.name, kNumberRank, text != nullptr ? letters(*text) : digits(std::get<double>(number.value)));
  }
  return line;
}

void NumberTable::add(std::size_t order, const std::string& input, const std::vector<PlacedRow>& rows) {
  for (const PlacedRow& row : rows) {
    now_ = {order, 0};
    Line line = line_of(input, row);
    if (row.is_kept) lines_[order].push_back(std::move(line));
  }
  if (!streams_ || rows.empty()) return;
  if (file_ && rows.front().frame && rows.front().frame->clock) go_live();
  flush();
}

void NumberTable::keep_unfinished() const {
  if (is_unfinished_recording(path_)) log_warning(recover_recording(path_, path_));
}

void NumberTable::go_live() {
  keep_unfinished();
  growing_.open(path_, std::ios::binary);
  if (!growing_) file_->fail(errno);
  mark_as_recording(path_);
  file_.reset();
}

void NumberTable::name_originals() {
  const std::size_t hashes = std::ranges::find(columns_, "phash", &Heading::name) - columns_.begin();
  const std::size_t column = column_of("duplicate_of", kNumberRank + 1);
  for (auto& [order, lines] : lines_) {
    for (Line& line : lines) {
      line.resize(columns_.size());
      const std::size_t digits =
          hashes < line.size() ? line[hashes].find_first_not_of('"') : std::string::npos;
      if (digits == std::string::npos) continue;
      const std::uint64_t hash = std::stoull(line[hashes].substr(digits), nullptr, 16);
      line[column] = duplicates_->original_of(line.front(), hash).value_or("");
    }
  }
}

void NumberTable::flush() {
  std::vector<std::size_t> order(columns_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](std::size_t column) { return std::pair(columns_[column].rank, first_seen_[column]); });
  std::string text;
  const auto write = [&] {
    if (!growing_.is_open()) {
      file_ ? file_->write(text.data(), text.size()) : print_data(text);
    } else if (!(growing_ << text << std::flush)) {
      throw IoError(fmt::format("cannot write {}: {}", path_, std::generic_category().message(errno)));
    }
    text.clear();
  };
  const auto add_line = [&](const Line& line) {
    std::vector<std::string> cells;
    for (const std::size_t column : order) {
      const std::string cell = column < line.size() ? line[column] : "";
      if (is_csv_ || !cell.empty())
        cells.push_back(is_csv_ ? cell : fmt::format("\"{}\":{}", columns_[column].name, cell));
    }
    text +=
        is_csv_ ? fmt::format("{}\n", fmt::join(cells, ",")) : fmt::format("{{{}}}\n", fmt::join(cells, ","));
  };
  if (is_csv_ && !std::exchange(has_header_, true)) {
    Line names;
    std::ranges::transform(columns_, std::back_inserter(names), &Heading::name);
    add_line(names);
  }
  constexpr std::size_t kBlockBytes = 65536;
  for (const auto& input : std::exchange(lines_, {})) {
    std::ranges::for_each(input.second, add_line);
    if (text.size() > kBlockBytes) write();
  }
  write();
}

void NumberTable::commit() {
  if (duplicates_) name_originals();
  flush();
  if (growing_.is_open()) mark_as_finished(path_);
  if (!file_) return;
  keep_unfinished();
  file_->commit();
}

}  // namespace cvocl::cli
