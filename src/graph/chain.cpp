#include "graph/chain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "core/error.hpp"
#include "core/suggest.hpp"
#include "core/text.hpp"
#include "filters/registry.hpp"
#include "filters/user/user_filter.hpp"

namespace cvocl {
namespace {

constexpr std::string_view kSpecial = ",:=\\";
constexpr std::size_t kMostStages = 256;
/// Keeps the bytes of a row, padding included, far inside an int.
constexpr int kLongestSide = 10'000'000;

bool is_escape(std::string_view text, std::size_t at) {
  return text[at] == '\\' && at + 1 < text.size() && kSpecial.find(text[at + 1]) != std::string_view::npos;
}

/// Splits at each unescaped `separator`, leaving the escapes in place.
std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_escape(text, at)) {
      ++at;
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
  std::vector<std::string> names;
  std::ranges::transform(filter.params, std::back_inserter(names), &Param::name);
  throw UsageError(
      fmt::format("no parameter \"{}\"; {}{}", name, what_it_takes(filter), did_you_mean(name, names)));
}

/// The parameters of a user's file depend on which of its kernels is named.
Filter filter_of(const std::string& name, std::span<const std::string_view> fields) {
  if (!names_kernel_file(name)) return find_filter(name);
  KernelFileOptions options;
  for (const std::string_view field : fields) {
    const std::vector<std::string_view> sides = split(field, '=');
    if (sides.size() == 2 && plain(sides[0]) == "kernel") options.kernel = plain(sides[1]);
  }
  return kernel_file_filter(name, options);
}

Args parse_args(const Filter& filter, std::span<const std::string_view> fields, MissingValues missing) {
  Args args;
  std::size_t position = 0;
  for (const std::string_view field : fields) {
    const std::string_view key = split(field, '=').front();
    const bool named = key.size() < field.size();
    if (!named && position == filter.params.size()) {
      throw UsageError(
          fmt::format("the value \"{}\" is one too many; {}", plain(field), what_it_takes(filter)));
    }
    const Param& param = named ? named_param(filter, plain(key)) : filter.params[position++];
    const std::string value = plain(named ? field.substr(key.size() + 1) : field);
    param.check(value);
    if (!args.given.emplace(param.name, value).second) {
      throw UsageError(fmt::format("{} is given twice; keep one", param.name));
    }
  }
  for (const Param& param : filter.params) {
    if (param.fallback) args.defaults.emplace(param.name, *param.fallback);
    if (missing == MissingValues::refused && param.required() && !args.has(param.name)) {
      throw UsageError(fmt::format("{} needs a value; {}", param.name, what_it_takes(filter)));
    }
  }
  return args;
}

/// Runs `work`, and puts the stage's place in front of its complaint.
template <class Work>
auto in_stage(std::size_t index, std::string_view name, const Work& work) {
  try {
    return work();
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("step {} ({}): {}", index + 1, name, error.what()));
  }
}

}  // namespace

ParsedChain parse_chain(std::string_view text, MissingValues missing) {
  const std::vector<std::string_view> stages = split(text, ',');
  if (stages.size() > kMostStages) {
    throw UsageError(fmt::format("the chain has {} steps and the limit is {}; run it in parts", stages.size(),
                                 kMostStages));
  }
  ParsedChain chain;
  for (const std::string_view stage : stages) {
    const std::vector<std::string_view> fields = split(stage, ':');
    const std::string name = plain(fields.front());
    if (name.empty()) {
      throw UsageError(fmt::format("step {} of \"{}\" names no filter; a chain looks like gray,blur:2",
                                   chain.size() + 1, text));
    }
    chain.push_back(in_stage(chain.size(), name, [&] {
      Filter filter = filter_of(name, std::span(fields).subspan(1));
      Args args = parse_args(filter, std::span(fields).subspan(1), missing);
      return Link{std::move(filter), std::move(args)};
    }));
  }
  return chain;
}

std::vector<std::string> files_of(const ParsedChain& chain) {
  std::set<std::string> files;
  for (const auto& [filter, args] : chain) {
    files.insert(filter.source_files.begin(), filter.source_files.end());
    for (const Param& param : filter.params) {
      if (param.names_file && args.has(param.name)) files.insert(args.text(param.name));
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

std::string to_string(const ParsedChain& chain) {
  std::string text;
  for (const auto& [filter, args] : chain) {
    if (!text.empty()) text += ',';
    text += escape_for_chain(filter.name);
    for (const Param& param : filter.params) {
      if (args.has(param.name))
        text += fmt::format(":{}={}", param.name, escape_for_chain(args.text(param.name)));
    }
  }
  return text;
}

std::vector<Stage> bind_chain(const ParsedChain& chain, const Shape& input) {
  if (std::max(input.width, input.height) > kLongestSide) {
    throw UsageError(fmt::format("the image is {}x{} and the limit is {} pixels a side; filter it in parts",
                                 input.width, input.height, kLongestSide));
  }
  std::vector<Stage> stages;
  for (const Link& link : chain) {
    const Shape shape = stages.empty() ? input : stages.back().output;
    Stage stage =
        in_stage(stages.size(), link.filter.name, [&] { return link.filter.bind(link.args, shape); });
    stage.name = link.filter.name;
    stage.input = shape;
    stages.push_back(std::move(stage));
  }
  return stages;
}

}  // namespace cvocl
