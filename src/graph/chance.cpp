#include "graph/chance.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "core/text.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

using Draws = std::vector<std::pair<std::string, double>>;

struct Interval {
  double low = 0;
  double high = 0;
  bool is_percent = false;
  /// Whether both ends were typed without a point.
  bool looks_whole = false;

  [[nodiscard]] std::string text(double number) const {
    return fmt::format("{}{}", number, is_percent ? "%" : "");
  }
};

std::optional<Interval> interval_of(std::string_view text) {
  const std::size_t dots = text.find("..");
  if (dots == std::string_view::npos) return std::nullopt;
  const auto end = [](std::string_view digits) {
    digits = trimmed(digits);
    return parse_number(digits.substr(0, digits.size() - (digits.ends_with('%') ? 1 : 0)));
  };
  const std::optional<double> low = end(text.substr(0, dots));
  const std::optional<double> high = end(text.substr(dots + 2));
  if (!low || !high) return std::nullopt;
  return Interval{*low, *high, text.ends_with('%'), std::ranges::count(text, '.') == 2};
}

/// `value` with `pick(interval, index)` in place of each range of its list. None if it has no range.
template <class Pick>
std::optional<std::string> with_numbers(const Param& param, const std::string& value, const Pick& pick) {
  if (param.names_file || param.kind == Param::Kind::choice) return std::nullopt;
  std::vector<std::string> items;
  bool found = false;
  for (const std::string_view item : list_items(value)) {
    const std::optional<Interval> interval = interval_of(item);
    found |= interval.has_value();
    items.push_back(interval ? interval->text(pick(*interval, items.size())) : std::string(item));
  }
  return found ? std::optional(fmt::format("{}", fmt::join(items, "/"))) : std::nullopt;
}

/// Both ends of whole numbers can come up. A fraction has six digits, so that the table's value repeats it.
double number_at(double share, const Interval& interval, const Param& param) {
  const double span = interval.high - interval.low;
  // A text may be a size or a factor, and only the spelling tells which.
  const bool is_whole =
      param.kind == Param::Kind::text ? interval.looks_whole : param.kind != Param::Kind::real;
  if (is_whole) {
    const double step = param.kind == Param::Kind::odd ? 2 : 1;
    return interval.low + step * std::floor(share * (span / step + 1));
  }
  const double rounded =
      parse_number(fmt::format("{:.6g}", interval.low + share * span)).value_or(interval.low);
  return std::clamp(rounded, interval.low, interval.high);
}

std::uint64_t seed_of(const Link& link, const ParsedChain& chain, std::uint64_t seed) {
  const auto earlier = std::ranges::count_if(steps_of(chain), [&](const Link& other) {
    return other.step < link.step && other.filter.name == link.filter.name;
  });
  return mixed_seed(seed, fmt::format("{}/{}/{}", link.copy, link.filter.name, earlier));
}

/// It keeps its columns, with no numbers in them.
Stage left_out(const Stage& stage, const Shape& input) {
  Stage copy = copy_stage(input);
  Draws blanks;
  for (const Measurement& measurement : stage.measurements) {
    for (const Column& column : measurement.columns) blanks.emplace_back(column.name, NAN);
  }
  if (!blanks.empty()) copy.measurements.push_back(recorded(blanks));
  return copy;
}

}  // namespace

const Param& chance_param() {
  static const Param kChance = Param::real("chance", 0, 1, "The share of the images that get this step");
  return kChance;
}

std::optional<std::pair<std::string, std::string>> range_ends(const Param& param, const std::string& value) {
  const auto lower = with_numbers(param, value, [&](const Interval& interval, std::size_t) {
    if (interval.low <= interval.high) return interval.low;
    throw UsageError(fmt::format("the range {} of {} runs backwards; write {}..{}", value, param.name,
                                 interval.text(interval.high), interval.text(interval.low)));
  });
  const auto upper =
      with_numbers(param, value, [](const Interval& interval, std::size_t) { return interval.high; });
  return lower && upper ? std::optional(std::pair(*lower, *upper)) : std::nullopt;
}

void check_number_or_range(const Filter& filter, const Param& param, const std::string& value) {
  const auto ends = filter.role == Filter::Role::filter ? range_ends(param, value) : std::nullopt;
  param.check(ends ? ends->first : value);
  if (ends) param.check(ends->second);
}

bool is_random(const Link& link) {
  if (link.filter.role > Filter::Role::measure) return false;
  return link.chance || std::ranges::any_of(link.filter.params, [&](const Param& param) {
           if (!link.args.has(param.name)) return false;
           const std::string& value = link.args.text(param.name);
           return (value == kRandom && !param.names_file) || range_ends(param, value).has_value();
         });
}

Link drawn(const Link& link, const ParsedChain& chain, std::uint64_t seed) {
  Link plain = link;
  plain.chance.reset();
  Args& args = plain.args;
  args.seed = seed_of(link, chain, seed);
  const std::string prefix = std::filesystem::path(link.filter.name).stem().string() + "_";
  const bool applies = args.random(chance_param().name) < link.chance.value_or(1);
  Draws draws;
  if (link.chance) draws.emplace_back(prefix + "applied", applies ? 1 : 0);
  for (const Param& param : link.filter.params) {
    if (!args.has(param.name)) continue;
    const std::string& value = link.args.text(param.name);
    const auto draw = [&](const Interval& interval, std::size_t index) {
      const std::string name =
          list_items(value).size() > 1 ? fmt::format("{}_{}", param.name, index) : param.name;
      const double number = number_at(args.random(name), interval, param);
      draws.emplace_back(prefix + name, applies ? number : NAN);
      return number;
    };
    args.given[param.name] = with_numbers(param, value, draw).value_or(value);
  }
  // A survey draws what its step does, which records it.
  if (link.filter.role == Filter::Role::measure) return plain;
  if (!applies) plain.filter.signal_after = {};
  plain.filter.bind = [bind = link.filter.bind, applies, draws](const Args& given, const Shape& input) {
    Stage stage = bind(given, input);
    if (!applies) stage = left_out(stage, input);
    if (!draws.empty()) stage.measurements.push_back(recorded(draws));
    return stage;
  };
  return plain;
}

}  // namespace cvocl
