#include "tools/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace cvocl::tools {
namespace {

std::string with_digits(double value, int digits) {
  if (value <= 0 || !std::isfinite(value)) return fmt::format("{}", value);
  // Rounding may carry into a new digit, as from 9.996 to 10.0.
  const double rounded = value * (1 + 0.5 * std::pow(10, -digits));
  return fmt::format("{:.{}f}", value,
                     std::max(0, digits - 1 - static_cast<int>(std::floor(std::log10(rounded)))));
}

}  // namespace

std::string figure_text(double value) {
  return with_digits(value, 3);
}

std::string time_text(double ms) {
  if (ms < 0.9995)
    return fmt::format("{} µs", ms < 1e-3 ? with_digits(ms * 1000, 2) : figure_text(ms * 1000));
  return ms < 999.5 ? figure_text(ms) + " ms" : figure_text(ms / 1000) + " s";
}

std::string ratio_text(double ratio) {
  return with_digits(ratio, ratio >= 1 && ratio < 2 ? 3 : 2) + "×";
}

std::string bytes_text(std::uint64_t bytes) {
  static constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
  return fmt::format("{:.{}f} {}", amount, amount == std::floor(amount) ? 0 : 1, kUnits.at(unit));
}

std::string size_text(cv::Size size) {
  return fmt::format("{}x{}", size.width, size.height);
}

std::string difference_text(const Difference& difference) {
  if (difference.differing_share == 0) return "identical";
  const double percent = 100 * difference.differing_share;
  return fmt::format("±{:.3g} in {}%", difference.max_levels,
                     percent < 0.01 ? "<0.01" : with_digits(percent, 2));
}

std::string number_text(const Number& number) {
  return std::visit([](const auto& value) { return fmt::format("{}", value); }, number.value);
}

std::string with_keys(const std::string& name, const Fields& keys) {
  std::string text;
  for (const auto& [key, value] : keys) text += fmt::format("{}{}={}", text.empty() ? "" : " ", key, value);
  return keys.empty() ? name : fmt::format("{} ({})", name, text);
}

std::string output_label(const Wiring::Output& output) {
  return output.name ? output.name->text() : with_keys("result", output.keys);
}

std::string device_text(const ocl::DeviceInfo& device) {
  return fmt::format("{} ({}, {})", device.name, device.type, device.platform);
}

}  // namespace cvocl::tools
