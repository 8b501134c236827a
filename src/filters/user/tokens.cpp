#include "filters/user/tokens.hpp"

#include <algorithm>

namespace cvocl::user {
namespace {

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

bool in_word(char letter) {
  return is_digit(letter) || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         letter == '_' || static_cast<unsigned char>(letter) >= 0x80;
}

/// Up to the first unescaped character of `stops`.
std::size_t length_until(std::string_view rest, std::string_view stops) {
  std::size_t length = 1;
  while (length < rest.size() && stops.find(rest[length]) == std::string_view::npos) {
    length += rest[length] == '\\' ? 2 : 1;
  }
  return length;
}

std::size_t number_length(std::string_view rest) {
  const auto signs_exponent = [&](std::size_t at) {
    return (rest[at] == '+' || rest[at] == '-') &&
           std::string_view("eEpP").find(rest[at - 1]) != std::string_view::npos;
  };
  std::size_t length = 1;
  while (length < rest.size() && (in_word(rest[length]) || rest[length] == '.' || signs_exponent(length)))
    ++length;
  return length;
}

Token first_token(std::string_view rest, int line) {
  using enum Token::Kind;
  const auto take = [&](Token::Kind kind, std::size_t length) {
    return Token{kind, rest.substr(0, length), line};
  };
  if (rest.starts_with("//")) return take(comment, length_until(rest, "\n"));
  if (rest.starts_with("/*")) return take(comment, std::min(rest.find("*/", 2), rest.size()) + 2);
  if (rest[0] == '"' || rest[0] == '\'') {
    const std::size_t length = length_until(rest, rest[0] == '"' ? "\"\n" : "'\n");
    return take(quoted, length < rest.size() && rest[length] == rest[0] ? length + 1 : length);
  }
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1]))) {
    return take(number, number_length(rest));
  }
  if (in_word(rest[0])) return take(word, std::ranges::find_if_not(rest, in_word) - rest.begin());
  return take(rest[0] == '\n' ? line_end : symbol, 1);
}

}  // namespace

std::vector<Token> tokenize(std::string_view source) {
  std::vector<Token> tokens;
  int line = 1;
  while (!source.empty()) {
    std::string_view passed = source.substr(0, 1);
    if (source.starts_with("\\\n")) {
      passed = source.substr(0, 2);
    } else if (passed.find_first_not_of(" \t\f\v") == 0) {
      passed = tokens.emplace_back(first_token(source, line)).text;
    }
    line += static_cast<int>(std::ranges::count(passed, '\n'));
    source.remove_prefix(passed.size());
  }
  tokens.push_back({Token::Kind::line_end, source, line});
  return tokens;
}

}  // namespace cvocl::user
