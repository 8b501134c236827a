#include "filters/common/matrix_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <opencv2/core.hpp>

#include "core/error.hpp"
#include "core/param.hpp"
#include "core/text.hpp"

namespace cvocl {
namespace {

constexpr int kLargestSide = 31;
constexpr double kLargestWeight = 1e6;

}  // namespace

cv::Mat1f parse_matrix(std::string_view text) {
  std::vector<double> weights;
  for (const std::string_view field : list_items(text)) {
    const std::optional<double> weight = parse_number(field);
    if (!weight || std::abs(*weight) > kLargestWeight) {
      throw UsageError(
          fmt::format("weight {}, \"{}\", is not a number from -{} to {}; write them as 1/2/1/2/4/2/1/2/1",
                      weights.size() + 1, field, kLargestWeight, kLargestWeight));
    }
    weights.push_back(*weight);
  }
  const int side = cvRound(std::sqrt(weights.size()));
  if (side * side != std::ssize(weights) || side % 2 == 0 || side < 3 || side > kLargestSide) {
    throw UsageError(
        fmt::format("{} weights are no square with an odd side from 3 to {}; give 9, 25, 49 and so on",
                    weights.size(), kLargestSide));
  }
  // Decimals such as 0.1/0.2/-0.3 sum to 0 only within rounding.
  const double sum = cv::sum(weights)[0];
  const bool balanced = std::abs(sum) <= 1e-9 * cv::norm(weights, cv::NORM_L1);
  cv::Mat1f matrix(side, side);
  std::ranges::transform(weights, matrix[0],
                         [&](double weight) { return static_cast<float>(balanced ? weight : weight / sum); });
  return matrix;
}

}  // namespace cvocl
