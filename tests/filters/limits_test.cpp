// Every filter at both ends of each parameter's range and at each choice, on extreme pictures. By default one
// parameter moves at a time; with CVOCL_TEST_TYPES=all the ends also meet in every combination.

#include <fmt/format.h>

#include <cmath>
#include <optional>
#include <set>

#include "core/test_picture.hpp"
#include "filters/parity.hpp"
#include "graph/chain.hpp"
#include "plan/plan.hpp"
#include "support/extreme_pictures.hpp"
#include "tools/parity.hpp"

namespace cvocl::parity {
namespace {

/// Stands for the end of a range that has none.
constexpr double kLarge = 1e6;

bool is_whole(const Param& param) {
  return param.kind == Param::Kind::integer || param.kind == Param::Kind::odd;
}

std::vector<std::string> ends_of(const Param& param) {
  if (param.kind == Param::Kind::text || param.kind == Param::Kind::choice) return param.choices;
  return {fmt::format("{}", std::isinf(param.min) ? -kLarge : param.min),
          fmt::format("{}", std::isinf(param.max) ? kLarge : param.max)};
}

/// The filter's first example, with defaults for the numbers and choices that have one. The steps before it
/// stay, since they make the images that it reads.
ParsedChain plainest(const Filter& filter) {
  ParsedChain chain = parse_chain(filter.examples.front());
  for (const Param& param : filter.params) {
    if (!param.required() && param.kind != Param::Kind::text) chain.back().args.given.erase(param.name);
  }
  return chain;
}

ParsedChain with_value(ParsedChain chain, const Param& param, const std::string& value) {
  chain.back().args.given[param.name] = value;
  return chain;
}

/// An end may be refused, as a crop outside the picture is. One whole number then retreats to the last value
/// that is accepted.
std::optional<std::string> nearest_accepted(const ParsedChain& chain, const Shape& shape) {
  if (fits(to_string(chain), shape)) return to_string(chain);
  const Link& link = chain.back();
  const Link plain = plainest(link.filter).back();
  for (const Param& param : link.filter.params) {
    if (!is_whole(param) || !link.args.has(param.name)) continue;
    const auto at = [&](int value) { return to_string(with_value(chain, param, std::to_string(value))); };
    const int unit = param.kind == Param::Kind::odd ? 2 : 1;
    int refused = link.args.integer(param.name);
    int accepted = plain.args.has(param.name) || param.fallback ? plain.args.integer(param.name) : refused;
    if (!fits(at(accepted), shape)) continue;
    while (std::abs(refused - accepted) > unit) {
      const int middle = accepted + (refused - accepted) / unit / 2 * unit;
      (fits(at(middle), shape) ? accepted : refused) = middle;
    }
    return at(accepted);
  }
  return std::nullopt;
}

std::vector<ParsedChain> settings_of(const Filter& filter) {
  std::vector<ParsedChain> settings{plainest(filter)};
  std::vector<ParsedChain> corners = settings;
  for (const Param& param : filter.params) {
    const std::vector<std::string> ends = ends_of(param);
    if (ends.empty()) continue;
    // Leaving a value out can choose another kernel.
    std::vector<ParsedChain> further = param.optional ? corners : std::vector<ParsedChain>();
    for (const std::string& end : ends) {
      settings.push_back(with_value(settings.front(), param, end));
      for (const ParsedChain& corner : corners) further.push_back(with_value(corner, param, end));
    }
    corners = further;
  }
  // The last corner has every parameter at its top.
  const auto first = setting_is("CVOCL_TEST_TYPES", "all") ? corners.begin() : corners.end() - 1;
  settings.insert(settings.end(), first, corners.end());
  return settings;
}

/// Limits that are not a parameter's range.
std::vector<std::string> chains_at_other_limits() {
  const auto matrix = [](int side, const char* even, const char* odd) {
    std::string chain = fmt::format("convolve:{}", even);
    for (int i = 1; i < side * side; ++i) chain += fmt::format("/{}", i % 2 == 0 ? even : odd);
    return chain;
  };
  std::vector<std::string> chains{matrix(31, "1", "1"), matrix(31, "1", "-1"), "resize:1x1", "resize:16"};
  // Its sums pass any int. A power of two keeps them exact, which at this size no other weight does.
  chains.emplace_back("convolve:0/0/0/-524288/0/524288/0/0/0");
  for (const char* method : {"linear", "cubic", "area", "lanczos"}) {
    chains.push_back(fmt::format("resize:2.7:method={}", method));
  }
  return chains;
}

/// One 8-bit type and one deep type. A filter keeps to the same two, since a value that is only an argument
/// then needs no new program.
std::vector<Shape> types_for(const std::string& filter) {
  const unsigned turn = turn_of(filter);
  return {pixel_type(3, Depth::u8),
          pixel_type(static_cast<int>(turn % 4 + 1), turn / 4 % 2 == 0 ? Depth::u16 : Depth::f32)};
}

/// Fused, by default only the top corner is tried.
std::vector<Case> cases(bool fused) {
  const bool only_top = fused && !setting_is("CVOCL_TEST_TYPES", "all");
  std::vector<Case> list;
  for (const Filter& filter : filters_with_kernels()) {
    std::vector<ParsedChain> settings = settings_of(filter);
    std::vector<Shape> types = types_for(filter.name);
    if (only_top) {
      // With nothing to vary, the example has been fused already.
      if (to_string(settings.back()) == to_string(settings.front())) continue;
      settings.erase(settings.begin(), settings.end() - 1);
      types.erase(types.begin() + turn_of(filter.name) / 8 % 2);
    }
    std::set<std::string> seen;
    for (const ParsedChain& setting : settings) {
      // Values that contradict each other have no case.
      const auto chain = nearest_accepted(setting, Shape{.channels = 3}.with_size(kExtremeSize));
      if (chain && seen.insert(*chain).second) add_cases(list, *chain, types);
    }
  }
  if (only_top) return list;
  for (const std::string& chain : chains_at_other_limits()) {
    add_cases(list, chain, types_for(chain.substr(0, chain.find(':'))));
  }
  return list;
}

template <class Check>
void expect_on_extreme_pictures(const Case& test_case, const Check& check) {
  const Shape shape = test_case.type.with_size(kExtremeSize);
  const std::optional<std::string> chain = nearest_accepted(parse_chain(test_case.chain), shape);
  ASSERT_TRUE(chain) << "it is refused on " << to_string(shape);
  EXPECT_TRUE(check(*chain, test_picture(shape), shape.order));
  for (const auto& [name, pixels] : test::extreme_pictures(shape)) {
    EXPECT_TRUE(check(*chain, pixels, shape.order)) << "on " << name;
  }
}

class Alone : public testing::TestWithParam<Case> {};
class Fused : public testing::TestWithParam<Case> {};

TEST_P(Alone, TunedGivesTheCpusPixels) {
  expect_on_extreme_pictures(GetParam(), matches_the_cpu);
}

TEST_P(Fused, ChangesNoPixel) {
  expect_on_extreme_pictures(GetParam(), fuses_exactly);
}

/// Planning needs no device, so this can afford every type.
TEST(SmallDevices, TakeEveryFilterAtItsLimits) {
  std::set<std::string> chains;
  for (const Case& test_case : cases(false)) chains.insert(test_case.chain);
  for (const Filter& filter : filters_with_kernels())
    chains.insert(filter.examples.begin(), filter.examples.end());
  for (const std::string& chain : chains) {
    for (const Shape& type : {pixel_type(3, Depth::u8), pixel_type(4, Depth::u16), pixel_type(3, Depth::f32),
                              pixel_type(4, Depth::f32)}) {
      const Shape shape = type.with_size(kExtremeSize);
      if (!fits(chain, shape)) continue;
      const SharedGraph graph = tools::graph_to_measure(parse_chain(chain), shape);
      // A window's sums pass from work-item to work-item.
      const std::size_t least_group = chain.find("guided") != std::string::npos    ? 8
                                      : chain.find("denoise") != std::string::npos ? 4
                                                                                   : 1;
      for (const bool cpu : {false, true}) {
        for (const std::size_t group : {least_group, std::size_t{48}}) {
          EXPECT_NO_THROW(make_plan(*graph, {.cpu = cpu, .local_memory = 16384, .max_group_size = group}))
              << chain.substr(0, 60) << " on " << to_string(shape);
        }
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Limits, Alone, testing::ValuesIn(cases(false)), name_of);
INSTANTIATE_TEST_SUITE_P(Limits, Fused, testing::ValuesIn(cases(true)), name_of);

}  // namespace
}  // namespace cvocl::parity
