#include "filters/user/annotations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <deque>
#include <set>

#include "core/suggest.hpp"
#include "core/words.hpp"
#include "filters/user/values.hpp"

namespace cvocl::user {
namespace {

using Words = std::deque<std::string>;

constexpr int kLargestRadius = 4096;

std::string take(Words& words) {
  if (words.empty()) return "";
  std::string word = std::move(words.front());
  words.pop_front();
  return word;
}

bool starts_like_number(const Words& words) {
  if (words.empty()) return false;
  const std::size_t digit = words.front().find_first_not_of("+-.");
  return digit != std::string::npos && std::isdigit(static_cast<unsigned char>(words.front()[digit])) != 0;
}

/// 0.5f, as C spells it, is 0.5.
std::string without_suffix(std::string number) {
  if (number.ends_with('f')) number.pop_back();
  return number;
}

void narrow(Param& param, const std::string& range) {
  const std::size_t dots = range.find("..");
  const auto min = parse_number(without_suffix(range.substr(0, dots)));
  const auto max = parse_number(without_suffix(range.substr(dots + 2)));
  if (!min || !max || *min > *max) {
    throw UsageError(
        fmt::format("\"{}\" is no range; write the lowest and the highest value, as in 0..1", range));
  }
  if (param.kind == Param::Kind::choice || param.names_file) return;
  if (*min > param.max || *max < param.min) {
    throw UsageError(
        fmt::format("the type of {} holds only {}, and none of {}; widen the type or move the range",
                    param.name, param.range(), range));
  }
  param.min = std::max(param.min, *min);
  param.max = std::min(param.max, *max);
}

/// `words` are [DEFAULT] [MIN..MAX] [HELP...].
Param described(Param param, Words words) {
  const auto is_range = [&] {
    return starts_like_number(words) && words.front().find("..") != std::string::npos;
  };
  const bool is_choice = !words.empty() && std::ranges::count(param.choices, words.front()) > 0;
  if (!param.names_file && (is_choice || (starts_like_number(words) && !is_range()))) {
    param.fallback = without_suffix(take(words));
  }
  // "0 .. 1" is a range too.
  if (words.size() > 2 && words[1] == "..") {
    words[2] = words[0] + ".." + words[2];
    words.erase(words.begin(), words.begin() + 2);
  }
  if (is_range()) narrow(param, take(words));
  if (param.fallback) param.check(*param.fallback);
  if (!words.empty()) param.help = fmt::format("{}", fmt::join(words, " "));
  return param;
}

class AnnotationReader {
 public:
  AnnotationReader(const Declarations& declarations, const Entry& entry) : entry_(entry) {
    for (const Function& function : declarations.functions) {
      for (const Function::Parameter& parameter : function.parameters) taken_anywhere_.insert(parameter.name);
    }
    bare_ = entry.params();
    result_.params = bare_;
  }

  void read(const KernelText::CommentLine& comment) {
    auto words = words_of<Words>(comment.text);
    const std::string tag = take(words);
    if (tag == "@param") return read_param(std::move(words), comment.position);
    if (tag == "@drag") return read_drag(std::move(words));
    if (tag == "@wheel") return read_wheel(take(words));
    if (tag == "@radius") return read_radius(take(words));
    if (entry_.is_raw() || tag == "@result") return;
    if (tag == "@output") return read_output(take(words));
    const std::string hint = tag.starts_with("@param[") || tag == "@par"
                                 ? ""
                                 : did_you_mean(tag, {"@param", "@radius", "@output", "@drag", "@wheel"});
    if (!hint.empty()) throw UsageError("there is no annotation " + tag + hint);
  }

  Annotations finish() && { return std::move(result_); }

 private:
  [[nodiscard]] std::string choices(const std::string& typed) const {
    std::vector<std::string> names;
    std::ranges::transform(bare_, std::back_inserter(names), &Param::name);
    return fmt::format("{} has {}{}", entry_.function.name,
                       names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", ")),
                       did_you_mean(typed, names));
  }

  void read_param(Words words, std::size_t position) {
    const std::string name = take(words);
    const auto bare = std::ranges::find(bare_, name, &Param::name);
    if (bare == bare_.end()) {
      if (entry_.is_raw() || taken_anywhere_.contains(name)) return;
      throw UsageError(fmt::format("@param names \"{}\", which is no parameter; {}", name, choices(name)));
    }
    // Doxygen's words on an argument named in or out are not about the parameter of that name.
    if (bare->optional && !starts_like_number(words)) return;
    // Where several functions have a parameter of this name, the last default before the entry counts.
    Param& param = result_.params[bare - bare_.begin()];
    const bool settled = position > entry_.function.position || !starts_like_number(words);
    if (!param.fallback || !settled) param = described(*bare, std::move(words));
  }

  void read_radius(const std::string& value) {
    Param::integer("@radius", 0, kLargestRadius, "").check(value);
    result_.radius = std::max(result_.radius.value_or(0), static_cast<int>(parse_number(value).value_or(0)));
  }

  void read_output(const std::string& value) {
    Param::choice("@output", {"rgb", "gray", "rgba"}, "").check(value);
    using enum Annotations::Output;
    result_.output = value == "gray" ? gray : value == "rgba" ? rgba : rgb;
  }

  [[nodiscard]] std::string driven(const std::string& tag, const std::string& name) const {
    const auto param = std::ranges::find(bare_, name, &Param::name);
    if (param != bare_.end() && param->kind == Param::Kind::real && param->count == 1) return name;
    throw UsageError(
        fmt::format("{} needs a float parameter, and \"{}\" is none; {}", tag, name, choices(name)));
  }

  void read_drag(Words words) {
    Gestures::Drag drag{driven("@drag", take(words)), driven("@drag", take(words))};
    if (starts_like_number(words)) drag.span = parse_number(without_suffix(take(words))).value_or(0);
    if (drag.span <= 0) throw UsageError("@drag takes X Y [SPAN], and SPAN is a number above 0");
    result_.gestures.drag = drag;
  }

  void read_wheel(const std::string& name) { result_.gestures.wheel = driven("@wheel", name); }

  const Entry& entry_;
  /// The parameters of all functions, which Doxygen comments may name.
  std::set<std::string> taken_anywhere_;
  /// As the signature alone gives them.
  std::vector<Param> bare_;
  Annotations result_;
};

}  // namespace

Annotations read_annotations(const KernelText& text, const Declarations& declarations, const Entry& entry) {
  AnnotationReader reader(declarations, entry);
  for (const KernelText::CommentLine& comment : text.comments) {
    try {
      if (comment.text.starts_with('@')) reader.read(comment);
    } catch (const UsageError& error) {
      comment.location.fail(error.what());
    }
  }
  return std::move(reader).finish();
}

std::string summary_of(const KernelText& text) {
  if (text.comments.empty()) return "";
  const KernelText::CommentLine& first = text.comments.front();
  return first.position == 0 && !first.text.starts_with('@') ? first.text : "";
}

}  // namespace cvocl::user
