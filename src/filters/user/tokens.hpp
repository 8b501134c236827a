#pragma once

#include <string_view>
#include <vector>

namespace cvocl::user {

/// A piece of OpenCL C. Its text points into the source.
struct Token {
  enum class Kind { word, number, quoted, symbol, comment, line_end };

  Kind kind;
  std::string_view text;
  int line;
};

/// Lines end in \n, and so does the list. A symbol is one character.
std::vector<Token> tokenize(std::string_view source);

}  // namespace cvocl::user
