#pragma once

#include <span>
#include <vector>

namespace cvocl::tools {

/// Repeated timings of one thing, in milliseconds.
struct Timing {
  double median = 0;
  double min = 0;
  double max = 0;
  /// The standard deviation, estimated from the median absolute deviation so that a stall does not count.
  double spread = 0;
  int runs = 0;

  /// The standard error of the median, as a share of it.
  [[nodiscard]] double relative_error() const;
};

Timing summarize(std::vector<double> samples);

/// The share by which two medians must differ to count as different: two standard errors, and 3% at least.
double doubt_between(const Timing& one, const Timing& other);

double geometric_mean(std::span<const double> values);

}  // namespace cvocl::tools
