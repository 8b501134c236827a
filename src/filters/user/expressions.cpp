#include "filters/user/expressions.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstdlib>

namespace cvocl::user {
namespace {

/// Keeps the work linear, and the recursion shallow, whatever the file holds.
constexpr std::size_t kLongestExpression = 256;

bool is_symbol_of(std::string_view word, std::string_view symbols) {
  return word.size() == 1 && symbols.find(word) != std::string_view::npos;
}

std::optional<int> literal_value(std::string_view digits) {
  digits = digits.substr(0, digits.find_last_not_of("uUlL") + 1);
  int value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return error == std::errc() && end == digits.data() + digits.size() ? std::optional(value) : std::nullopt;
}

}  // namespace

std::string_view word_at(Code code, std::size_t at) {
  return at < code.size() ? std::string_view(code[at].text) : "";
}

bool has_any(Code code, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(code, [&](const KernelText::Word& word) { return is_one_of(word.text, words); });
}

bool assigns(Code code, std::size_t at) {
  return word_at(code, at) == "=" && word_at(code, at + 1) != "=";
}

bool updates(Code code, std::size_t at) {
  const std::string_view first = word_at(code, at);
  const std::string_view second = word_at(code, at + 1);
  if (is_one_of(first, {"<", ">"})) return second == first && word_at(code, at + 2) == "=";
  return is_one_of(first, {"+", "-", "*", "/", "%", "&", "|", "^"}) &&
         (second == "=" || (second == first && is_one_of(first, {"+", "-"})));
}

Code code_after(Code code, std::size_t before, std::string_view stops) {
  code = code.subspan(std::min(before + 1, code.size()));
  std::size_t length = 0;
  for (int depth = 0; length < std::min(code.size(), kLongestExpression); ++length) {
    const std::string& word = code[length].text;
    if (depth == 0 && (is_symbol_of(word, ")]}") || is_symbol_of(word, stops))) break;
    depth += is_symbol_of(word, "([{") ? 1 : is_symbol_of(word, ")]}") ? -1 : 0;
  }
  return code.first(length);
}

std::vector<Code> parts_of(Code code, std::string_view separators) {
  std::vector<Code> parts;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t at = 0; at < code.size(); ++at) {
    const std::string& word = code[at].text;
    depth += is_symbol_of(word, "([{") ? 1 : is_symbol_of(word, ")]}") ? -1 : 0;
    if (depth != 0 || !is_symbol_of(word, separators)) continue;
    parts.push_back(code.subspan(start, at - start));
    start = at + 1;
  }
  parts.push_back(code.subspan(start));
  return parts;
}

Code unwrapped(Code code) {
  while (word_at(code, 0) == "(" && code_after(code, 0).size() + 2 == code.size()) code = code_after(code, 0);
  return code;
}

std::optional<int> constant_value(Code code) {
  constexpr int kLargest = 1'000'000;
  code = unwrapped(code);
  std::optional<std::int64_t> value;
  if (code.size() == 1) value = literal_value(code[0].text);
  for (const std::string_view operators : {"+-", "*/"}) {
    const Code last = parts_of(code, operators).back();
    if (last.size() == code.size()) continue;
    const Code rest = code.first(code.size() - last.size() - 1);
    const std::optional<std::int64_t> right = constant_value(last);
    const std::optional<std::int64_t> left = right ? constant_value(rest) : std::nullopt;
    const char sign = code[rest.size()].text[0];
    if (!left || !right || (sign == '/' && right == 0)) return std::nullopt;
    value = sign == '+'   ? *left + *right
            : sign == '-' ? *left - *right
            : sign == '*' ? *left * *right
                          : *left / *right;
    break;
  }
  return value && std::abs(*value) <= kLargest ? std::optional(static_cast<int>(*value)) : std::nullopt;
}

}  // namespace cvocl::user
