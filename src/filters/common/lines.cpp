#include "filters/common/lines.hpp"

#include <algorithm>
#include <filesystem>

namespace cvocl {
namespace {

/// What a span counts: WIDEST_BLOCK of kernels/lib/lines.cl.
constexpr int kStretchPixels = 64;
/// Long rows come from memory faster, which gains more than fitting the first-level cache would.
constexpr int kCachedLineBytes = 96 << 10;
constexpr int kMostLineBytes = 256 << 10;

int line_bytes(const LineKernel& kernel, int span) {
  return kernel.column_bytes * (kStretchPixels * span + 2 * kernel.reach.width);
}

int span_of(const LineKernel& kernel) {
  int span = 32;
  // A narrow block spends its time on starting lines, and on the pixels to either side.
  const int narrowest = std::max(256, 4 * kernel.reach.width);
  while (line_bytes(kernel, span) > kCachedLineBytes && kStretchPixels * span / 2 >= narrowest) span /= 2;
  return span;
}

}  // namespace

KernelStep line_step(LineKernel kernel) {
  // Each block first reads the rows above it.
  const Tiling tiling{span_of(kernel), std::min(32 * std::max(kernel.reach.height, 1), 256), 1, 1};
  kernel.defines["REACH_X"] = std::to_string(kernel.reach.width);
  kernel.defines["REACH_Y"] = std::to_string(kernel.reach.height);
  std::vector<Source> sources = std::move(kernel.helpers);
  sources.insert(sources.end(), {kernel_file("lib/lines.cl"), kernel_file("lines/" + kernel.file)});
  return {.name = std::filesystem::path(kernel.file).stem().string() + "-lines",
          .sources = std::move(sources),
          .output = kernel.output,
          .defines = std::move(kernel.defines),
          .arguments = std::move(kernel.arguments),
          .unit = KernelStep::Unit::stretches,
          .gpu_tiling = tiling,
          .cpu_tiling = tiling};
}

Step lines_or(std::function<std::vector<KernelStep>()> lines, const Steps& tiled) {
  std::vector<KernelStep> kernels;
  for (const Step& step : tiled) kernels.push_back(std::get<KernelStep>(step));
  return KernelsForTarget{[lines = std::move(lines), kernels = std::move(kernels)](const Target& target) {
    return target.by_lines && lines ? lines() : kernels;
  }};
}

Step lines_or(LineKernel kernel, const Steps& tiled) {
  if (line_bytes(kernel, span_of(kernel)) > kMostLineBytes) return lines_or(nullptr, tiled);
  return lines_or([kernel = std::move(kernel)] { return std::vector{line_step(kernel)}; }, tiled);
}

}  // namespace cvocl
