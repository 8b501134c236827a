#pragma once

#include <opencv2/core.hpp>

#include "graph/chain.hpp"

namespace cvocl::test {

/// A one-stage chain that adds nothing but a point function, whose body sees `p` and `at`.
inline ParsedChain point_chain(const std::string& body, std::optional<int> halo,
                               const OpenCvCall& opencv = {}) {
  const auto bind = [=](const Args&, const Shape& input) -> Stage {
    const Source source{"custom.cl", "OutPixel POINT(InPixel p, Position at) { " + body + " }"};
    return {.output = input,
            .footprint = {halo},
            .opencv = opencv,
            .steps = {PointStep{"custom", source, input}}};
  };
  return {{.filter = {.name = "custom", .bind = bind}}};
}

}  // namespace cvocl::test
