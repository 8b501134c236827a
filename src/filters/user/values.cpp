#include "filters/user/values.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <map>

#include "core/error.hpp"

namespace cvocl::user {
namespace {

struct Scalar {
  Param::Kind kind;
  double min;
  double max;
  Argument::Bytes (*bytes_of)(double);
};

template <class T>
Scalar scalar() {
  using Limits = std::numeric_limits<T>;
  // Values pass through a double, which holds integers exactly up to here.
  constexpr double kExact = 0x1p53 - 1;
  const auto bytes_of = [](double value) {
    if (value > static_cast<double>(Limits::max()) || value < static_cast<double>(Limits::lowest())) {
      throw UsageError("a value is too large for a float; keep within 3.4e38");
    }
    return std::get<Argument::Bytes>(Argument::scalar("", "", static_cast<T>(value)).value);
  };
  if constexpr (Limits::is_integer) {
    return {Param::Kind::integer, std::max<double>(Limits::min(), -kExact),
            std::min<double>(Limits::max(), kExact), bytes_of};
  } else {
    return {Param::Kind::real, -Limits::infinity(), Limits::infinity(), bytes_of};
  }
}

struct NumericType {
  Scalar element;
  int count;
};

std::optional<NumericType> numeric_type(const std::string& type) {
  static const std::map<std::string, Scalar> kScalars{
      {"char", scalar<std::int8_t>()},   {"uchar", scalar<std::uint8_t>()},
      {"short", scalar<std::int16_t>()}, {"ushort", scalar<std::uint16_t>()},
      {"int", scalar<std::int32_t>()},   {"uint", scalar<std::uint32_t>()},
      {"long", scalar<std::int64_t>()},  {"ulong", scalar<std::uint64_t>()},
      {"float", scalar<float>()},        {"double", scalar<double>()}};
  for (const auto& [name, element] : kScalars) {
    for (const int count : {1, 2, 3, 4, 8, 16}) {
      if (type == (count == 1 ? name : name + std::to_string(count))) return NumericType{element, count};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Param> param_of_type(const std::string& type, const std::string& name) {
  if (type == "bool") return Param::choice(name, {"false", "true", "0", "1"}, "");
  const std::optional<NumericType> numeric = numeric_type(type);
  if (!numeric) return std::nullopt;
  const Scalar& element = numeric->element;
  return Param{
      .name = name, .kind = element.kind, .min = element.min, .max = element.max, .count = numeric->count};
}

Argument argument_of_type(const std::string& type, const std::string& name, const std::string& value) {
  if (type == "bool") return Argument::integer(name, value == "true" || value == "1" ? 1 : 0);
  const std::optional<NumericType> numeric = numeric_type(type);
  const std::optional<std::vector<double>> numbers = parse_numbers(value);
  if (!numeric || !numbers) throw std::logic_error("the value of " + name + " was not checked");
  Argument::Bytes bytes;
  // A vector of three takes the room of four.
  for (std::size_t index = 0; index < std::bit_ceil(unsigned(numeric->count)); ++index) {
    std::ranges::copy(numeric->element.bytes_of((*numbers)[index % numbers->size()]),
                      std::back_inserter(bytes));
  }
  return {type, name, std::move(bytes)};
}

}  // namespace cvocl::user
