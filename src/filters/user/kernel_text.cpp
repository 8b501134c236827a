#include "filters/user/kernel_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "core/quotes.hpp"
#include "filters/common/text_file.hpp"

namespace cvocl::user {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostMebibytes = 1;
constexpr const char* kTooLargeWayOut = "pass large tables as pictures";
/// Includes are read by recursion.
constexpr std::size_t kDeepestInclude = 64;
/// Enough for a type or a qualifier, which is all that signatures need of macros.
constexpr std::size_t kLongestExpansion = 8;
/// And for the side of a tile with its halo.
constexpr std::size_t kLongestArithmetic = 20;

std::string read_source(const std::string& path) {
  return read_text_file(path, kMostMebibytes, kTooLargeWayOut);
}

class Reader {
 public:
  KernelText read(const std::string& name, const std::string& source, const std::string& macros) && {
    result_.files.push_back(name);
    if (!macros.empty()) add_lines(macros, 0);
    add_file(name, source);
    return std::move(result_);
  }

 private:
  using Line = std::span<const Token>;
  using Words = std::vector<KernelText::Word>;
  struct Branch {
    bool taken;
    /// No later branch can be taken: one was, or the whole #if lies in a skipped one.
    bool settled;
  };

  [[nodiscard]] bool active() const { return branches_.empty() || branches_.back().taken; }

  void mark_line(const Location& next) {
    result_.text += fmt::format("#line {} {}\n", next.line, in_quotes(next.file));
  }

  void add_file(const std::string& name, const std::string& source) {
    bytes_ += source.size();
    if (bytes_ > kMostMebibytes << 20) {
      throw UsageError(fmt::format("with {}, the kernel's source is over the limit of {} MiB; {}", name,
                                   kMostMebibytes, kTooLargeWayOut));
    }
    const auto file = static_cast<int>(std::ranges::find(result_.files, name) - result_.files.begin());
    if (file == std::ssize(result_.files)) result_.files.push_back(name);
    std::error_code ignored;
    open_.push_back(fs::weakly_canonical(name, ignored));
    mark_line({name, 1});
    add_lines(source, file);
    open_.pop_back();
  }

  void add_lines(const std::string& source, int file) {
    const std::string name = result_.files[file];
    const char* start = source.data();
    std::vector<Token> line;
    for (const Token& token : tokenize(source)) {
      if (token.kind == Token::Kind::comment) {
        add_comment(token, name);
      } else if (token.kind != Token::Kind::line_end) {
        line.push_back(token);
      } else {
        // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the end of a range, not a C string
        add_line(line, {start, token.text.data()}, file, token.line);
        start = token.text.data() + token.text.size();
        line.clear();
      }
    }
  }

  void add_comment(const Token& comment, const std::string& file) {
    Location location{file, comment.line};
    std::string_view rest = comment.text;
    if (rest.starts_with("/*")) {
      if (rest.size() < 4 || !rest.ends_with("*/"))
        location.fail("this comment never ends; close it with */");
      rest.remove_suffix(2);
    }
    for (; active() && !rest.empty(); ++location.line) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      const std::size_t first = line.find_first_not_of("/*! \t");
      if (first != std::string_view::npos) {
        const std::string_view text = line.substr(first, line.find_last_not_of(" \t") + 1 - first);
        result_.comments.push_back({std::string(text), location, result_.code.size()});
      }
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    }
  }

  void add_line(Line line, std::string_view text, int file, int last_line) {
    const bool is_directive = !line.empty() && line[0].text == "#";
    const std::string_view directive = is_directive && line.size() > 1 ? line[1].text : "";
    const Line operands = line.subspan(std::min<std::size_t>(2, line.size()));
    const std::string name = result_.files[file];
    if (directive == "include" && !operands.empty()) {
      include(operands, {name, line[0].line});
    } else if (directive == "pragma" && !operands.empty() && operands[0].text == "once") {
      if (active()) once_.insert(open_.back());
    } else {
      result_.text.append(text) += '\n';
    }
    if (directive == "define" || directive == "undef") {
      note_macro(operands, directive == "define");
    } else if (is_directive) {
      follow_condition(directive, operands);
      // Also after #else and #endif, since a skipped branch skips the #line of its includes.
      if (directive != "line") mark_line({name, last_line + 1});
    } else if (active()) {
      std::ranges::move(expanded(line, file), std::back_inserter(result_.code));
    }
  }

  void include(Line operands, const Location& location) {
    const std::string_view spelled(operands.front().text.begin(), operands.back().text.end());
    if (spelled.size() < 3 || (spelled[0] != '"' && spelled[0] != '<')) {
      location.fail("#include needs a file's name in quotes");
    }
    std::string wanted(spelled.substr(1, spelled.size() - 2));
    std::ranges::replace(wanted, '\\', '/');
    // Beside the file that asks, or else beside the kernel's own file.
    for (const std::string& neighbour : {location.file, result_.files.front()}) {
      const fs::path path = fs::path(neighbour).parent_path() / wanted;
      std::error_code error;
      const fs::path identity = fs::canonical(path, error);
      if (error) continue;
      // A file that is open already would stop at its include guard.
      if (once_.contains(identity) || std::ranges::count(open_, identity) > 0) return;
      if (open_.size() > kDeepestInclude) {
        location.fail(
            fmt::format("includes nest deeper than the limit of {}; flatten them", kDeepestInclude));
      }
      add_file(path, read_source(path));
      return;
    }
    const std::string message =
        fmt::format("cannot find the included file {}; it is looked for beside this one", spelled);
    if (branches_.empty()) location.fail(message);
    result_.text += fmt::format("#error {}\n", message);
  }

  void note_macro(Line operands, bool defined) {
    if (operands.empty() || operands[0].kind != Token::Kind::word) return;
    const std::string name(operands[0].text);
    result_.macros.insert(name);
    if (!active()) return;
    result_.definitions.erase(name);
    result_.long_macros.erase(name);
    if (!defined) return;
    const bool takes_arguments =
        operands.size() > 1 && operands[1].text == "(" && operands[1].text.begin() == operands[0].text.end();
    Words body = expanded(operands.subspan(1));
    const bool is_arithmetic = std::ranges::count(body, Token::Kind::word, &KernelText::Word::kind) == 0;
    if (takes_arguments || body.size() > (is_arithmetic ? kLongestArithmetic : kLongestExpansion)) {
      result_.long_macros[name] =
          takes_arguments ? macro_with_arguments(operands.subspan(2)) : KernelText::LongMacro{{}, body};
      body = {{Token::Kind::word, name}};
    }
    result_.definitions[name] = std::move(body);
  }

  /// `line` follows the opening parenthesis.
  [[nodiscard]] KernelText::LongMacro macro_with_arguments(Line line) const {
    std::vector<std::string> parameters;
    for (; !line.empty() && line[0].text != ")"; line = line.subspan(1)) {
      if (line[0].text != ",") parameters.emplace_back(line[0].text);
    }
    return {parameters, line.empty() ? Words() : expanded(line.subspan(1))};
  }

  [[nodiscard]] Words expanded(Line line, int file = 0) const {
    Words words;
    for (const Token& token : line) {
      const auto macro = result_.definitions.find(token.text);
      const Words itself{{token.kind, std::string(token.text)}};
      for (const KernelText::Word& word : macro == result_.definitions.end() ? itself : macro->second) {
        words.push_back({word.kind, word.text, file, token.line});
      }
    }
    return words;
  }

  [[nodiscard]] bool is_defined(std::string_view name) const {
    return result_.definitions.contains(name) || name.starts_with("cl_khr") || name.starts_with("__OPENCL");
  }

  [[nodiscard]] bool holds(Line condition) const {
    bool negated = false;
    for (; !condition.empty() && condition[0].text == "!"; condition = condition.subspan(1))
      negated = !negated;
    return negated != (!condition.empty() && term_holds(condition));
  }

  [[nodiscard]] bool term_holds(Line condition) const {
    if (condition[0].text == "defined" && condition.size() > 1)
      return is_defined(condition[condition.size() > 2 && condition[1].text == "(" ? 2 : 1].text);
    const Words words = expanded(condition);
    if (words.size() == 4 && words[1].text == "=") return words[0].text == words[3].text;
    return words.size() != 1 ||
           (words[0].kind == Token::Kind::number ? words[0].text != "0" : is_defined(words[0].text));
  }

  void follow_condition(std::string_view directive, Line operands) {
    if (directive.starts_with("if")) {
      const bool named = !operands.empty() && is_defined(operands[0].text);
      const bool taken = directive == "if" ? holds(operands) : named == (directive == "ifdef");
      branches_.push_back({taken && active(), taken || !active()});
    } else if (!branches_.empty() && (directive == "elif" || directive == "else")) {
      Branch& branch = branches_.back();
      branch.taken = !branch.settled && (directive == "else" || holds(operands));
      branch.settled = branch.settled || branch.taken;
    } else if (!branches_.empty() && directive == "endif") {
      branches_.pop_back();
    }
  }

  KernelText result_;
  std::size_t bytes_ = 0;
  std::vector<fs::path> open_;
  std::set<fs::path> once_;
  std::vector<Branch> branches_;
};

}  // namespace

void Location::fail(std::string_view message) const {
  throw UsageError(fmt::format("{}:{}: {}", file, line, message));
}

bool KernelText::mentions(std::string_view word) const {
  return std::ranges::find(code, word, &Word::text) != code.end();
}

KernelText read_kernel_text(const std::string& path, const std::string& macros) {
  return Reader().read(path, read_source(path), macros);
}

KernelText kernel_text_of(const std::string& name, const std::string& source, const std::string& macros) {
  return Reader().read(name, with_plain_spacing(source), macros);
}

}  // namespace cvocl::user
