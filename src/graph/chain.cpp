#include "graph/chain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/suggest.hpp"
#include "core/text.hpp"
#include "filters/user/macros.hpp"
#include "filters/user/user_filter.hpp"
#include "graph/chance.hpp"
#include "graph/flow_steps.hpp"
#include "graph/with_macros.hpp"

namespace cvocl {
namespace {

constexpr std::string_view kSpecial = ",:=\\";
constexpr std::size_t kMostStages = 256;
constexpr std::size_t kMostVariants = 256;
constexpr std::size_t kMostLinks = 4096;

bool is_escape(std::string_view text, std::size_t at) {
  return text[at] == '\\' && at + 1 < text.size() && kSpecial.find(text[at + 1]) != std::string_view::npos;
}

/// Splits at each unescaped `separator`, leaving the escapes in place. A field, {frame:05}, stays whole.
std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_escape(text, at)) {
      ++at;
    } else if (const std::size_t field = field_length(text.substr(at)); field > 0) {
      at += field - 1;
    } else if (text[at] == separator) {
      parts.push_back(text.substr(start, at - start));
      start = at + 1;
    }
  }
  parts.push_back(text.substr(start));
  return parts;
}

/// Removes the escapes, and the spaces and line ends that people type around separators.
std::string plain(std::string_view text) {
  text = trimmed(text);
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_escape(text, at)) ++at;
    result += text[at];
  }
  return result;
}

std::string what_it_takes(const Filter& filter) {
  std::vector<std::string> params;
  params.reserve(filter.params.size());
  for (const Param& param : filter.params)
    params.push_back(fmt::format("{} ({})", param.name, param.range()));
  return params.empty() ? filter.name + " takes no parameters"
                        : fmt::format("{} takes {}", filter.name, fmt::join(params, ", "));
}

const Param& named_param(const Filter& filter, const std::string& name) {
  const auto found = std::ranges::find(filter.params, name, &Param::name);
  if (found != filter.params.end()) return *found;
  if (name == chance_param().name && filter.role == Filter::Role::filter) return chance_param();
  std::vector<std::string> names;
  std::ranges::transform(filter.params, std::back_inserter(names), &Param::name);
  throw UsageError(
      fmt::format("no parameter \"{}\"; {}{}", name, what_it_takes(filter), did_you_mean(name, names)));
}

/// The parameters of a user's file depend on which of its kernels is named, and on its macros.
Filter filter_of(const std::string& name, std::span<const std::string_view> fields, const Fields& keys,
                 const std::map<std::string, std::string>& sources) {
  if (!names_kernel_file(name) && name != "expr") return find_step(name);
  KernelFileOptions options;
  if (const auto source = sources.find(name); source != sources.end()) options.source = source->second;
  for (const std::string_view field : fields) {
    const std::string_view key = split(field, '=').front();
    if (key.size() < field.size())
      options.note(plain(key), fill_fields(plain(field.substr(key.size() + 1)), keys));
  }
  return name == "expr" ? expression_filter(options.define) : kernel_file_filter(name, options);
}

void check_value(const Filter& filter, Param param, const std::string& value, const ParseOptions& options) {
  if (param.is_intensity && options.raw_units) {
    param.min = -HUGE_VAL;
    param.max = HUGE_VAL;
  }
  check_number_or_range(filter, param, value);
}

/// An optional `size` right after the required parameters stands in for them, as in crop:224x224.
const Param* stand_in_size(const Filter& filter) {
  const auto next = std::ranges::find_if_not(filter.params, &Param::required);
  const bool stands_in = next != filter.params.begin() && next != filter.params.end() &&
                         next->name == "size" && next->kind == Param::Kind::text;
  return stands_in ? &*next : nullptr;
}

bool looks_like_size(std::string_view value) {
  return value == kRandom || value.find_first_of("xX") != std::string_view::npos;
}

Args parse_args(const Filter& filter, std::span<const std::string_view> fields, const Fields& keys,
                const ParseOptions& options) {
  Args args;
  std::size_t position = 0;
  const Param* size = stand_in_size(filter);
  for (const std::string_view field : fields) {
    const std::string_view key = split(field, '=').front();
    // The one value of each has its own =.
    const bool named = key.size() < field.size() && filter.role != Filter::Role::each;
    if (size != nullptr && !named && position == 0 && looks_like_size(fill_fields(plain(field), keys)))
      position = size - filter.params.data();
    if (!named && position == filter.params.size()) {
      throw UsageError(
          fmt::format("the value \"{}\" is one too many; {}", plain(field), what_it_takes(filter)));
    }
    const Param& param =
        named ? named_param(filter, fill_fields(plain(key), keys)) : filter.params[position++];
    std::string value = plain(named ? field.substr(key.size() + 1) : field);
    if (!param.names_image && filter.role != Filter::Role::save) value = fill_fields(value, keys);
    check_value(filter, param, value, options);
    if (!args.given.emplace(param.name, value).second) {
      throw UsageError(fmt::format("{} is given twice; keep one", param.name));
    }
  }
  const bool may_miss = options.allow_missing || (size != nullptr && args.has(size->name));
  for (const Param& param : filter.params) {
    if (param.fallback) args.defaults.emplace(param.name, *param.fallback);
    if (!may_miss && param.required() && !args.has(param.name)) {
      const std::string other_way =
          size == nullptr ? "" : fmt::format(", or give a size, as in {}:224x224", filter.name);
      throw UsageError(fmt::format("{} needs a value{}; {}", param.name, other_way, what_it_takes(filter)));
    }
  }
  return args;
}

/// Moves it out of the arguments, unless it is the filter's own.
void take_chance(Link& link) {
  const std::string& name = chance_param().name;
  if (!link.args.has(name) || std::ranges::count(link.filter.params, name, &Param::name) > 0) return;
  chance_param().check(link.args.text(name));
  link.chance = link.args.real(name);
  link.args.given.erase(name);
}

/// The key of an `each` with each of its values.
Fields choices_of(const Link& each) {
  const std::string& text = each.args.text("values");
  const std::size_t equals = text.find('=');
  const std::string key(trimmed(std::string_view(text).substr(0, equals)));
  if (equals == std::string::npos || !is_identifier(key) || field_length("{" + key + "}") == 0) {
    throw UsageError(
        fmt::format("\"{}\" does not start with a key; write each:w=400/800, and {{w}} after it", text));
  }
  if (std::ranges::count(each.keys, key, &Fields::value_type::first) > 0) {
    throw UsageError(fmt::format("an earlier each has the key {} too; rename one", key));
  }
  Fields choices;
  std::set<std::string_view> seen;
  for (const std::string_view value : list_items(std::string_view(text).substr(equals + 1))) {
    if (value.empty()) throw UsageError(fmt::format("a value of {0} is empty; write {0}=A/B/C", key));
    if (!seen.insert(value).second) throw UsageError(fmt::format("{} is {} twice; keep one", key, value));
    choices.emplace_back(key, value);
  }
  return choices;
}

std::string marked(std::span<const std::string> steps, std::size_t step) {
  const auto width = [](std::string_view text) {
    return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0) != 0x80; });
  };
  std::string line;
  std::string mark;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    line += (index > 0 ? "," : "") + steps[index];
    if (index < step) mark.append(width(steps[index]) + 1, ' ');
    if (index == step) mark.append(width(steps[index]), '^');
  }
  return fmt::format("\n  {}\n  {}", line, mark);
}

/// Goes through the steps once for each combination of the values of `each`.
class ChainParser {
 public:
  ChainParser(std::string_view text, const ParseOptions& options) : text_(text), options_(options) {
    for (const std::string_view step : split(text, ',')) steps_.emplace_back(trimmed(step));
    if (steps_.size() > kMostStages) {
      throw UsageError(fmt::format("the chain has {} steps and the limit is {}; run it in parts",
                                   steps_.size(), kMostStages));
    }
  }

  ParsedChain parse() && {
    if (options_.copies == 1) parse_rest({}, {});
    for (; options_.copies > 1 && copy_ < options_.copies; ++copy_)
      parse_rest({}, {{"copy", std::to_string(copy_)}}, options_.copies);
    return std::move(chain_);
  }

 private:
  void parse_rest(ParsedChain links, const Fields& keys, std::size_t combinations = 1) {
    while (links.size() < steps_.size()) {
      const Link& link = links.emplace_back(link_of(links.size(), keys));
      if (link.filter.role != Filter::Role::each || !link.args.has("values")) continue;
      Fields choices;
      try {
        choices = choices_of(link);
        combinations *= choices.size();
        refuse_past_limits(combinations);
      } catch (const UsageError& error) {
        throw UsageError(fmt::format("{}: {}{}", place_of(link), error.what(), marked(steps_, *link.step)));
      }
      for (const auto& choice : choices) {
        links.back().keys = keys;
        links.back().keys.push_back(choice);
        parse_rest(links, links.back().keys, combinations);
      }
      return;
    }
    const std::size_t variant = chain_.size() / steps_.size();
    refuse_past_limits(variant + 1);
    for (Link& link : links) chain_.emplace_back(std::move(link)).variant = variant;
  }

  void refuse_past_limits(std::size_t combinations) const {
    if (combinations <= kMostVariants && combinations * steps_.size() <= kMostLinks) return;
    throw UsageError(fmt::format(
        "{} {} combinations of {} steps, and the limits are {} combinations and {} steps in all; run "
        "it in parts",
        options_.copies > 1 ? "--copies and any each make" : "each makes", combinations, steps_.size(),
        kMostVariants, kMostLinks));
  }

  Link link_of(std::size_t step, const Fields& keys) {
    const std::vector<std::string_view> parts = split(steps_[step], ':');
    const std::span fields = std::span(parts).subspan(1);
    Link link{.filter = {.name = fill_fields(plain(parts.front()), keys)},
              .step = step,
              .keys = keys,
              .copy = copy_};
    if (link.filter.name.empty()) {
      throw UsageError(
          fmt::format("step {} of \"{}\" names no filter; a chain looks like gray,blur:2", step + 1, text_));
    }
    const std::string filled = fill_fields(plain(steps_[step]), keys);
    try {
      auto known = filters_.find(filled);
      if (known == filters_.end())
        known = filters_.emplace(filled, filter_of(link.filter.name, fields, keys, options_.kernel_sources))
                    .first;
      link.filter = known->second;
      link.args = parse_args(link.filter, fields, keys, options_);
      take_chance(link);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}: {}", place_of(link), error.what()));
    }
    if (filled != plain(steps_[step]) || link.filter.role == Filter::Role::each) link.written = steps_[step];
    return link;
  }

  std::string_view text_;
  ParseOptions options_;
  std::vector<std::string> steps_;
  /// So that a user's file is read once.
  std::map<std::string, Filter> filters_;
  ParsedChain chain_;
  int copy_ = 0;
};

std::vector<std::string> texts_of(const ParsedChain& chain) {
  std::vector<std::string> texts;
  for (const Link& link : steps_of(chain))
    texts.push_back(link.written.empty() ? to_string(link) : link.written);
  return texts;
}

}  // namespace

std::span<const Link> steps_of(const ParsedChain& chain) {
  return std::span(chain).first(std::ranges::count(chain, 0, &Link::variant));
}

bool has_step(const ParsedChain& chain, Filter::Role role) {
  return std::ranges::any_of(chain, [&](const Link& link) { return link.filter.role == role; });
}

ParsedChain parse_chain(std::string_view text, const ParseOptions& options) {
  return ChainParser(text, options).parse();
}

std::vector<std::string> files_of(const ParsedChain& chain) {
  std::set<std::string> files;
  for (const Link& link : chain) {
    files.insert(link.filter.source_files.begin(), link.filter.source_files.end());
    for (const Param& param : link.filter.params) {
      if (param.names_file && !param.names_image && link.args.has(param.name))
        files.insert(link.args.text(param.name));
    }
  }
  return {files.begin(), files.end()};
}

std::string escape_for_chain(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (kSpecial.find(letter) != std::string_view::npos) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::string with_macros(std::string_view chain, std::string_view macros) {
  std::vector<std::string> steps;
  for (const std::string_view step : split(chain, ',')) {
    std::vector<std::string_view> fields = split(step, ':');
    const std::string name = plain(fields.front());
    steps.emplace_back(step);
    if (!names_kernel_file(name) && name != "expr") continue;
    std::string all = escape_for_chain(macros);
    std::erase_if(fields, [&](std::string_view field) {
      const std::string_view key = split(field, '=').front();
      if (key.size() == field.size() || plain(key) != user::kDefine) return false;
      const std::vector<std::string_view> own = list_items(field.substr(key.size() + 1));
      // A bare name would be taken for part of the value before it.
      bool has_value = false;
      for (const std::string_view item : own) {
        has_value |= item.find('=') != std::string_view::npos;
        all += fmt::format("/{}{}", item, has_value ? "" : "=1");
      }
      return true;
    });
    steps.back() = fmt::format("{}:{}={}", fmt::join(fields, ":"), user::kDefine, all);
  }
  return fmt::format("{}", fmt::join(steps, ","));
}

std::string to_string(const Link& link) {
  std::string text = escape_for_chain(link.filter.name);
  // Steps of the flow read best as they are usually typed: as:wide.
  bool bare = link.filter.role > Filter::Role::measure;
  for (const Param& param : link.filter.params) {
    if (link.args.has(param.name))
      text +=
          fmt::format(":{}{}", bare ? "" : param.name + "=", escape_for_chain(link.args.text(param.name)));
    bare = false;
  }
  return link.chance ? fmt::format("{}:chance={}", text, *link.chance) : text;
}

std::string to_string(const ParsedChain& chain) {
  return fmt::format("{}", fmt::join(texts_of(chain), ","));
}

std::string place_of(const Link& link) {
  return link.step ? fmt::format("step {} ({})", *link.step + 1, link.filter.name) : link.filter.name;
}

std::string marked_step(const ParsedChain& chain, std::size_t step) {
  return marked(texts_of(chain), step);
}

}  // namespace cvocl
