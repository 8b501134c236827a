#pragma once

#include <opencv2/core/mat.hpp>
#include <string>
#include <vector>

#include "core/shape.hpp"

namespace cvocl::test {

struct NamedPicture {
  std::string name;
  cv::Mat pixels;
};

/// Pictures that drive sums, differences and divisions to their limits, which photographs never reach.
std::vector<NamedPicture> extreme_pictures(const Shape& shape);

}  // namespace cvocl::test
