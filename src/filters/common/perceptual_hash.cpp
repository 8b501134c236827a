#include "filters/common/perceptual_hash.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <opencv2/imgproc.hpp>

namespace cvocl {
namespace {

constexpr int kAreasAcross = 32;
constexpr int kAreas = kAreasAcross * kAreasAcross;
constexpr int kFrequencies = 8;

/// How much of a pixel an area covers along an image's `length`, in 32nds. kernels/numbers/measure/areas.cl
/// agrees.
int covered_share(int pixel, int area, int length) {
  return std::max(std::min((pixel + 1) * kAreasAcross, (area + 1) * length) -
                      std::max(pixel * kAreasAcross, area * length),
                  0);
}

/// Floats become 16-bit samples before the luma, which keeps every step exact.
cv::Mat1w whole_luma(cv::Mat row, const Shape& input) {
  if (input.depth == Depth::f32) {
    row = row.clone();
    cv::patchNaNs(row);
    cv::threshold(row, row, 1, 0, cv::THRESH_TRUNC);
    row.convertTo(row, CV_16U, 65535);
  }
  cv::Mat luma;
  if (input.has_colour()) {
    cv::cvtColor(row, luma, input.order == ChannelOrder::bgr ? cv::COLOR_BGR2GRAY : cv::COLOR_RGB2GRAY);
  } else {
    cv::extractChannel(row, luma, 0);
  }
  return luma;
}

/// cv::resize would round the means, and could not go strip by strip.
Tally sum_areas(const cv::Mat& image, const Shape& input, const Workspace& workspace) {
  const int height = std::max(workspace.whole_height, image.rows);
  const cv::Range rows = own_rows_of(image, workspace);
  Tally sums(kAreas);
  for (int y = rows.start; y < rows.end; ++y) {
    const cv::Mat1w row = whole_luma(image.row(y), input);
    const std::uint16_t* luma = row[0];
    std::array<std::int64_t, kAreasAcross> across{};
    for (int area = 0; area < kAreasAcross; ++area) {
      for (int x = area * image.cols / kAreasAcross; x * kAreasAcross < (area + 1) * image.cols; ++x)
        across[area] += covered_share(x, area, image.cols) * luma[x];
    }
    for (int down = 0; down < kAreasAcross; ++down) {
      const int share = covered_share(workspace.first_row + y, down, height);
      for (int area = 0; share > 0 && area < kAreasAcross; ++area)
        sums[down * kAreasAcross + area] += share * across[area];
    }
  }
  return sums;
}

}  // namespace

Survey area_sums_survey(const Shape& input, int slot) {
  const Argument::Scratch sums{slot, sizeof(std::uint64_t) * kAreas};
  KernelStep step =
      reducing_kernel("measure-areas", "areas.cl", kAreas, 1, {{"SIDE", std::to_string(kAreasAcross)}},
                      {{"global ulong*", "records", sums}});
  step.gpu_tiling.span = step.cpu_tiling.span = std::min(8, 16 / input.sample_bytes());
  const auto merge = [](Tally& total, const Tally& strip) {
    total.resize(strip.size());
    std::ranges::transform(total, strip, total.begin(), std::plus());
  };
  const auto from_device = [](std::span<const unsigned char> bytes) {
    const auto cells = repacked<std::uint64_t>(bytes);
    return Tally(cells.begin(), cells.end());
  };
  return {.steps = {std::move(step)},
          .opencv = [input](cv::InputArray src,
                            Workspace& workspace) { return sum_areas(src.getMat(), input, workspace); },
          .measurement = {.merge = merge, .slot = slot, .bytes = sums.bytes, .from_device = from_device}};
}

// In integers, a frequency that the picture lacks is exactly zero, where in floats noise would decide its
// bit.
std::string perceptual_hash(const Tally& area_sums) {
  std::array<std::array<std::int64_t, kAreasAcross>, kFrequencies> cosines{};
  for (int k = 0; k < kFrequencies; ++k) {
    for (int i = 0; i < kAreasAcross; ++i)
      cosines[k][i] = std::lround(0x1p14 * std::cos(std::numbers::pi * k * (i + 0.5) / kAreasAcross));
  }
  const long double brightest = std::max(std::ranges::max(area_sums), 1.0L);
  std::array<std::int64_t, kFrequencies * kFrequencies> spectrum{};
  for (int y = 0; y < kAreasAcross; ++y) {
    std::array<std::int64_t, kFrequencies> row{};
    for (int x = 0; x < kAreasAcross; ++x) {
      const std::int64_t level = std::llround(area_sums[y * kAreasAcross + x] / brightest * 0x1p24L);
      for (int u = 0; u < kFrequencies; ++u) row[u] += level * cosines[u][x];
    }
    for (std::size_t i = 0; i < spectrum.size(); ++i)
      spectrum[i] += row[i % kFrequencies] * cosines[i / kFrequencies][y];
  }
  auto sorted = spectrum;
  std::ranges::sort(sorted);
  std::uint64_t bits = 0;
  for (const std::int64_t amount : spectrum)
    bits = 2 * bits + (amount > sorted[sorted.size() / 2 - 1] ? 1 : 0);
  return fmt::format("{:016x}", bits);
}

}  // namespace cvocl
