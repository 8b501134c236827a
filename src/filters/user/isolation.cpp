#include "filters/user/isolation.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cvocl::user {
namespace {

bool is_double_literal(const Token& token) {
  const std::string_view text = token.text;
  if (token.kind != Token::Kind::number) return false;
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  return text.find_first_of(hexadecimal ? "pP" : ".eE") != std::string_view::npos &&
         text.find_last_of("0123456789.") == text.size() - 1;
}

/// Gives literals their `f`, and has functions that take an Image inlined, which turns the description in it
/// into constants. PoCL is ten times slower without that.
std::string amended(const std::string& source) {
  const std::vector<Token> tokens = tokenize(source);
  const bool wants_doubles =
      std::ranges::any_of(tokens, [](const Token& token) { return token.text.starts_with("double"); });
  std::string result;
  const char* copied = source.data();
  const auto add_after = [&](const Token& token, const char* text) {
    const char* end = token.text.data() + token.text.size();
    result.append(copied, end) += text;
    copied = end;
  };
  bool in_parentheses = false;
  bool takes_image = false;
  const Token* list_end = nullptr;
  for (const Token& token : tokens) {
    if (token.kind == Token::Kind::comment || token.kind == Token::Kind::line_end) continue;
    if (list_end != nullptr && token.text == "{") add_after(*list_end, " __attribute__((always_inline))");
    list_end = takes_image && token.text == ")" ? &token : nullptr;
    if (token.text == "(" || token.text == ")") in_parentheses = token.text == "(";
    takes_image = in_parentheses && (takes_image || token.text == "Image");
    if (!wants_doubles && is_double_literal(token)) add_after(token, "f");
  }
  return result.append(copied);
}

/// Whether `.name` may select from a vector or an Image, which a macro of that name would break.
bool is_builtin_member(const std::string& name) {
  const auto made_of = [&](const char* letters, std::size_t from) {
    return name.find_first_not_of(letters, from) == std::string::npos;
  };
  static const std::set<std::string> kMembers{"size", "frame", "time", "lo", "hi", "even", "odd"};
  return kMembers.contains(name) || made_of("xyzw", 0) || made_of("rgba", 0) ||
         (name.size() > 1 && name[0] == 's' && made_of("0123456789abcdef", 1));
}

}  // namespace

IsolatedCode isolate(const KernelText& text, const Declarations& declarations) {
  // Build logs are rid of a suffix in this form.
  IsolatedCode code{.suffix = fmt::format("__{:016x}", std::hash<std::string>()(text.text)),
                    .fusable = declarations.complete};
  std::string opening;
  std::string closing;
  std::set<std::string> names = text.macros;
  names.insert(declarations.names.begin(), declarations.names.end());
  for (const std::string& name : names) {
    // A driver's own headers may have a macro of this name.
    opening += fmt::format("#pragma push_macro(\"{}\")\n", name);
    closing += fmt::format("#undef {0}\n#pragma pop_macro(\"{0}\")\n", name);
    if (text.macros.contains(name)) continue;
    if (is_builtin_member(name)) {
      code.fusable = false;
    } else {
      opening += fmt::format("#undef {0}\n#define {0} {0}{1}\n", name, code.suffix);
    }
  }
  code.source = {"generated", opening + amended(text.text) + closing};
  return code;
}

}  // namespace cvocl::user
