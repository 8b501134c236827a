#pragma once

// For tests that compare with pixels worked out by hand, which catch a wrong reference where parity cannot.

#include <gmock/gmock.h>

#include "core/error.hpp"
#include "graph/chain.hpp"
#include "support/device.hpp"
#include "support/pixels.hpp"

namespace cvocl::test {

/// Whether both the cpu and the tuned backend turn `input` into `expected`.
inline testing::AssertionResult gives(std::string_view chain, const cv::Mat& input, const cv::Mat& expected,
                                      const Tolerance& tolerance = {},
                                      ChannelOrder order = ChannelOrder::rgb) {
  for (const Backend backend : {Backend::cpu, Backend::tuned}) {
    auto result = same_pixels(apply(chain, input, backend, {}, order), expected, tolerance);
    if (!result) return result << (backend == Backend::cpu ? " on cpu" : " on tuned");
  }
  return testing::AssertionSuccess();
}

/// The message with which `chain` is refused for an image of this shape, or "accepted".
inline std::string refusal(std::string_view chain, const Shape& shape = {600, 400, 3}) {
  try {
    bind_chain(parse_chain(chain), shape);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace cvocl::test
