#include "filters/common/local_threshold.hpp"

namespace cvocl {

Steps comparing_with_window(const Steps& window, PointStep compare) {
  Steps steps{StoreStep{"luma"}};
  steps.insert(steps.end(), window.begin(), window.end());
  compare.arguments.insert(compare.arguments.begin(), Argument::pixel("luma", compare.output));
  steps.emplace_back(std::move(compare));
  return steps;
}

}  // namespace cvocl
