#pragma once

// The pages of --report.

#include <span>
#include <string>

#include "bench/compare/compare.hpp"
#include "bench/suite/suite.hpp"

namespace cvocl::bench {

/// `sweeps` has, for each device, the same chain at other sizes.
std::string comparison_page(const std::string& chain, const std::string& input_name, const cv::Mat& input,
                            const Comparison& comparison, std::span<const SuiteResult> sweeps);

std::string bench_page(const std::string& image_name, std::span<const SuiteResult> suites);

}  // namespace cvocl::bench
