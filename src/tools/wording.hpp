#pragma once

// Figures and findings in words, the same for the terminal, JSON and the HTML report.

#include <cstdint>
#include <optional>
#include <string>

#include "core/difference.hpp"
#include "graph/wiring.hpp"
#include "ocl/devices.hpp"

namespace cvocl::tools {

/// Three significant digits, or all of a whole number's: "0.0312", "4.60", "1234".
std::string figure_text(double value);
/// "4.60 µs", "12.3 ms", "1.20 s"
std::string time_text(double ms);
/// "0.43×", "3.1×", "128×"
std::string ratio_text(double ratio);
inline std::string ratio_text(std::optional<double> ratio) {
  return ratio ? ratio_text(*ratio) : "";
}
/// "48 KiB", "79.1 GiB"
std::string bytes_text(std::uint64_t bytes);
/// "3840x2160"
std::string size_text(cv::Size size);
/// "identical" or "±1 in 13%"
std::string difference_text(const Difference& difference);
/// With all its digits.
std::string number_text(const Number& number);
/// "mean (w=400 f=jpg)"
std::string with_keys(const std::string& name, const Fields& keys);
/// The template of a `save`, or "result" with its keys.
std::string output_label(const Wiring::Output& output);
/// "NVIDIA H100 (gpu, NVIDIA CUDA)"
std::string device_text(const ocl::DeviceInfo& device);

}  // namespace cvocl::tools
