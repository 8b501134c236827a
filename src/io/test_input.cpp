#include "io/test_input.hpp"

#include <fmt/format.h>

#include <charconv>
#include <string_view>

#include "core/error.hpp"

namespace cvocl {

Shape test_input_shape(const std::string& input) {
  constexpr int kLongestSide = 1'000'000;
  std::string_view rest = input;
  const auto side_after = [&](std::string_view prefix) {
    if (!rest.starts_with(prefix)) return 0;
    int side = 0;
    rest = {std::from_chars(rest.data() + prefix.size(), rest.data() + rest.size(), side).ptr, rest.end()};
    return side <= kLongestSide ? side : 0;
  };
  const int width = side_after("test:");
  const int height = side_after("x");
  if (width < 1 || height < 1 || !(rest.empty() || rest == ":gray")) {
    throw UsageError(
        fmt::format("\"{0}\" is not test:WxH or test:WxH:gray with sides of 1..{1}; a file is ./{0}", input,
                    kLongestSide));
  }
  return {width, height, rest.empty() ? 3 : 1};
}

}  // namespace cvocl
