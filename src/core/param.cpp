#include "core/param.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/error.hpp"
#include "core/suggest.hpp"
#include "core/text.hpp"

namespace cvocl {
namespace {

Param numeric(Param::Kind kind, std::string name, double min, double max, std::string help) {
  return {.name = std::move(name), .kind = kind, .min = min, .max = max, .help = std::move(help)};
}

}  // namespace

Param Param::integer(std::string name, int min, int max, std::string help) {
  return numeric(Kind::integer, std::move(name), min, max, std::move(help));
}

Param Param::odd(std::string name, int min, int max, std::string help) {
  return numeric(Kind::odd, std::move(name), min, max, std::move(help));
}

Param Param::real(std::string name, double min, double max, std::string help) {
  return numeric(Kind::real, std::move(name), min, max, std::move(help));
}

Param Param::choice(std::string name, std::vector<std::string> choices, std::string help) {
  return {
      .name = std::move(name), .kind = Kind::choice, .choices = std::move(choices), .help = std::move(help)};
}

Param Param::text(std::string name, std::string help) {
  return {.name = std::move(name), .kind = Kind::text, .help = std::move(help)};
}

Param Param::image(std::string name, std::string help) {
  Param param = text(std::move(name), std::move(help));
  param.names_file = param.names_image = true;
  return param;
}

Param Param::as_intensity() const {
  Param param = *this;
  param.is_intensity = true;
  return param;
}

Param Param::by_default(std::string value) const {
  Param param = *this;
  param.fallback = std::move(value);
  return param;
}

Param Param::or_absent() const {
  Param param = *this;
  param.optional = true;
  return param;
}

std::string Param::range() const {
  switch (kind) {
    case Kind::choice:
      return fmt::format("{}", fmt::join(choices, "|"));
    case Kind::text:
      return names_image ? "a file or @NAME" : names_file ? "a file" : "text";
    case Kind::odd:
      return fmt::format("odd, {}..{}", min, max);
    default:
      break;
  }
  const std::string each = std::isinf(max) ? "any number" : fmt::format("{}..{}", min, max);
  return count == 1 ? each : fmt::format("{} values separated by /, each {}", count, each);
}

void Param::check(std::string_view value) const {
  if (kind == Kind::text) return;
  if (kind == Kind::choice) {
    if (std::ranges::find(choices, value) != choices.end()) return;
    throw UsageError(fmt::format("{} cannot be \"{}\"; it takes {}{}", name, value, range(),
                                 did_you_mean(value, choices)));
  }
  const auto refuse = [&](std::string_view fault) {
    throw UsageError(fmt::format("{} \"{}\" is {}; {} takes {}", name, value, fault, name, range()));
  };
  const std::vector<double> numbers = parse_numbers(value).value_or(std::vector<double>());
  if (numbers.empty() || (count == 1 && numbers.size() > 1)) refuse("not a number");
  if (numbers.size() > 1 && std::ssize(numbers) != count) refuse("a list of the wrong length");
  for (const double number : numbers) {
    if (number < min || number > max) refuse("out of range");
    if (kind != Kind::real && number != std::floor(number)) refuse("not a whole number");
    if (kind == Kind::odd && std::fmod(number, 2) == 0) refuse("even");
  }
}

std::string_view to_string(Param::Kind kind) {
  static constexpr std::array kNames{"integer", "odd", "real", "choice", "text"};
  return kNames.at(static_cast<std::size_t>(kind));
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || stop != text.data() + text.size() || !std::isfinite(number))
    return std::nullopt;
  return number;
}

std::optional<std::vector<double>> parse_numbers(std::string_view text) {
  std::vector<double> numbers;
  for (const std::string_view item : list_items(text)) {
    const std::optional<double> number = parse_number(item);
    if (!number) return std::nullopt;
    numbers.push_back(*number);
  }
  return numbers;
}

// FNV-1a, and then SplitMix64's finaliser, so that names which differ in their last letter draw apart.
std::uint64_t mixed_seed(std::uint64_t seed, std::string_view text) {
  std::uint64_t bits = seed * 0x9e3779b97f4a7c15 + 0xcbf29ce484222325;
  for (const unsigned char byte : text) bits = (bits ^ byte) * 0x100000001b3;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

double Args::random(std::string_view what) const {
  return static_cast<double>(mixed_seed(seed, what) >> 11) * 0x1p-53;
}

const std::string& Args::text(std::string_view name) const {
  for (const Values* values : {&given, &defaults}) {
    if (const auto found = values->find(name); found != values->end()) return found->second;
  }
  throw std::logic_error(fmt::format("the parameter {} has no value", name));
}

double Args::real(std::string_view name) const {
  return parse_number(text(name)).value();
}

}  // namespace cvocl
