#include "bench/wording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace cvocl::bench {
namespace {

std::string with_digits(double value, int digits) {
  if (value <= 0 || !std::isfinite(value)) return fmt::format("{}", value);
  // Rounding may carry into a new digit, as from 9.996 to 10.0.
  const double rounded = value * (1 + 0.5 * std::pow(10, -digits));
  return fmt::format("{:.{}f}", value,
                     std::max(0, digits - 1 - static_cast<int>(std::floor(std::log10(rounded)))));
}

enum class Outcome { loses, ties, wins };

Outcome race(const Timing& ours, const Timing& theirs) {
  const double doubt = std::max(0.03, 2 * std::hypot(ours.relative_error(), theirs.relative_error()));
  if (std::abs(std::log(theirs.median / ours.median)) <= doubt) return Outcome::ties;
  return ours.median < theirs.median ? Outcome::wins : Outcome::loses;
}

std::string speed_verdict(const BackendResult& cpu, const BackendResult& best) {
  const std::string_view name = to_string(best.backend);
  const double alone = cpu.compute.median / best.compute.median;
  const double whole = cpu.compute.median / best.total.median;
  const bool computes_faster = race(best.compute, cpu.compute) == Outcome::wins;
  switch (race(best.total, cpu.compute)) {
    case Outcome::wins:
      return fmt::format("{} wins: {} faster than the CPU, {} with transfers", name, ratio_text(alone),
                         ratio_text(whole));
    case Outcome::ties:
      if (!computes_faster) return fmt::format("A tie: {} and the CPU are level within the noise", name);
      return fmt::format("A tie: {} computes {} faster than the CPU, and transfers use that up", name,
                         ratio_text(alone));
    default:
      if (!computes_faster) {
        return fmt::format("The CPU wins: {} faster than {} with its transfers", ratio_text(1 / whole), name);
      }
      return fmt::format("The CPU wins by {} once transfers count, though {} computes {} faster",
                         ratio_text(1 / whole), name, ratio_text(alone));
  }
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

std::string device_text(const ocl::DeviceInfo& device) {
  return fmt::format("{} ({}, {})", device.name, device.type, device.platform);
}

std::string verdict(const DeviceComparison& comparison) {
  if (!comparison.faults.empty()) {
    return fmt::format("tuned gives wrong pixels: {}.", fmt::join(comparison.faults, "; "));
  }
  const BackendResult& tuned = comparison.tuned();
  const BackendResult* cpu = comparison.row(Backend::cpu);
  if (cpu == nullptr) {
    return fmt::format("The chain takes {}, {} with transfers; --against CHAIN adds a CPU baseline.",
                       time_text(tuned.compute.median), time_text(tuned.total.median));
  }
  // Transfers are alike for both, so their noise must not pick the winner.
  const BackendResult* best = tuned.speedup ? &tuned : nullptr;
  const BackendResult* umat = comparison.row(Backend::umat);
  if (umat != nullptr && umat->speedup &&
      (best == nullptr || race(umat->compute, best->compute) == Outcome::wins)) {
    best = umat;
  }
  if (best == nullptr)
    return "Neither OpenCL backend ran wholly on the device, so there is no speed-up to show.";
  const bool identical = best->difference && best->difference->differing_share == 0;
  std::string_view pixels = identical ? "; identical pixels" : "; pixels within tolerance";
  if (best == umat && !identical) pixels = "; umat's pixels differ";
  return fmt::format("{}{}.", speed_verdict(*cpu, *best), pixels);
}

}  // namespace cvocl::bench
