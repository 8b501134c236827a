// Every example of every filter, tuned against the CPU. Each pixel type is a program of its own, which takes
// a CPU runtime a second to compile, so by default the examples take turns through the types.
//
//   CVOCL_TEST_TYPES=all     every example on all twelve types
//   CVOCL_TEST_SIZES=small   two small sizes, for Oclgrind
//   CVOCL_TEST_SIZES=large   4K and 8K as well

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "core/error.hpp"
#include "core/test_picture.hpp"
#include "filters/registry.hpp"
#include "graph/chain.hpp"
#include "support/device.hpp"
#include "support/pixels.hpp"

namespace cvocl {
namespace {

struct Case {
  std::string example;
  Shape type;
};

void PrintTo(const Case& test_case, std::ostream* out) {
  *out << test_case.example;
}

bool setting_is(const char* name, std::string_view value) {
  const char* setting = std::getenv(name);
  return setting != nullptr && setting == value;
}

std::vector<cv::Size> sizes() {
  if (setting_is("CVOCL_TEST_SIZES", "small")) return {{3, 2}, {64, 17}};
  // One pixel, narrower than most windows, primes, and one past a work-group both ways.
  std::vector<cv::Size> list{{1, 1}, {2, 37}, {41, 1}, {5, 3}, {64, 32}, {131, 67}, {513, 129}, {1031, 11}};
  if (setting_is("CVOCL_TEST_SIZES", "large")) list.insert(list.end(), {{4001, 2161}, {7680, 4320}});
  return list;
}

/// Every example is tried on 8-bit RGB and on one deep type; a filter's first example also on 8-bit RGBA and
/// on the other deep type.
bool has_its_turn(const Filter& filter, const std::string& example, const Shape& type) {
  unsigned turn = 0;
  for (const char letter : example) turn = turn * 31 + letter;
  const bool first = example == filter.examples.front();
  if (type.depth == Depth::u8) return type.channels == 3 || (type.channels == 4 && first);
  const unsigned depth = type.depth == Depth::u16 ? 0 : 1;
  return (turn + depth) % 4 + 1 == static_cast<unsigned>(type.channels) && (first || turn / 4 % 2 == depth);
}

std::vector<Case> cases() {
  std::vector<Case> list;
  for (const Filter& filter : builtin_filters()) {
    for (const std::string& example : filter.examples) {
      for (int i = 0; i < 12; ++i) {
        const Shape type{.channels = i % 4 + 1,
                         .depth = static_cast<Depth>(i % 3),
                         .order = static_cast<ChannelOrder>(i / 7)};
        if (has_its_turn(filter, example, type) || setting_is("CVOCL_TEST_TYPES", "all"))
          list.push_back({example, type});
      }
    }
  }
  return list;
}

std::string name_of(const testing::TestParamInfo<Case>& info) {
  const auto& [example, type] = info.param;
  std::string name =
      example + "_c" + std::to_string(type.channels) + "_d" + std::to_string(8 * type.sample_bytes());
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
}

class Parity : public testing::TestWithParam<Case> {};

TEST_P(Parity, TunedGivesTheCpusPixels) {
  const auto& [example, type] = GetParam();
  int sizes_tried = 0;
  for (const cv::Size size : sizes()) {
    const Shape shape = type.with_size(size);
    Stage stage;
    try {
      stage = bind_chain(parse_chain(example), shape).front();
    } catch (const UsageError&) {
      continue;  // A crop may not fit a tiny image.
    }
    const cv::Mat input = test_picture(shape, size.area());
    const cv::Mat expected = test::apply(example, input, Backend::cpu, {}, shape.order);
    ASSERT_EQ(Shape::of(expected, shape.order), stage.output);
    ASSERT_TRUE(test::same_pixels(test::apply(example, input, Backend::tuned, {}, shape.order), expected,
                                  stage.tolerance));
    ++sizes_tried;
  }
  EXPECT_GE(2 * sizes_tried, sizes().size());
}

INSTANTIATE_TEST_SUITE_P(Registry, Parity, testing::ValuesIn(cases()), name_of);

}  // namespace
}  // namespace cvocl
