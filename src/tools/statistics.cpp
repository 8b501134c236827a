#include "tools/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace cvocl::tools {
namespace {

double sorted_median(std::vector<double>& values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace

double Timing::relative_error() const {
  // A median of normal samples is sqrt(pi / 2) times less certain than their mean.
  return median > 0 ? 1.2533 * spread / std::sqrt(runs) / median : 0;
}

Timing summarize(std::vector<double> samples) {
  if (samples.empty()) return {};
  Timing timing{.median = sorted_median(samples), .runs = static_cast<int>(samples.size())};
  timing.min = samples.front();
  timing.max = samples.back();
  for (double& sample : samples) sample = std::abs(sample - timing.median);
  // The factor that turns the median absolute deviation of normal samples into their standard deviation.
  timing.spread = 1.4826 * sorted_median(samples);
  return timing;
}

double doubt_between(const Timing& one, const Timing& other) {
  return std::max(0.03, 2 * std::hypot(one.relative_error(), other.relative_error()));
}

double geometric_mean(std::span<const double> values) {
  double logs = 0;
  for (const double value : values) logs += std::log(value);
  return std::exp(logs / static_cast<double>(values.size()));
}

}  // namespace cvocl::tools
