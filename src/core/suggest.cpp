#include "core/suggest.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>

namespace cvocl {
namespace {

bool same_letter(char a, char b) {
  return std::tolower(static_cast<unsigned char>(a)) == std::tolower(static_cast<unsigned char>(b));
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (same_letter(letter, b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string did_you_mean(std::string_view typed, const std::vector<std::string>& choices) {
  constexpr std::size_t kMostEdits = 2;
  // No slip of the hand, and comparing it would take quadratic time.
  if (typed.size() > 100) return "";
  const auto distance = [&](const std::string& choice) {
    const bool shares_stem = typed.size() >= 3 && (choice.starts_with(typed) || typed.starts_with(choice));
    const std::size_t edits = edit_distance(typed, choice);
    return shares_stem ? std::min(edits, kMostEdits) : edits;
  };
  const auto closest = std::ranges::min_element(choices, {}, distance);
  if (closest == choices.end() || distance(*closest) > kMostEdits) return "";
  return ". Did you mean \"" + *closest + "\"?";
}

}  // namespace cvocl
