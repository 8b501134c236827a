#include "pipeline/backend_choice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pipeline/host.hpp"

namespace cvocl {
namespace {

/// Loading a GPU driver and making a context takes 180 to 760 ms.
constexpr double kDeviceStartSeconds = 0.4;

/// A rough figure for one core: a quarter of a nanosecond for each sample and each row of the window.
double cpu_seconds(const Stage& stage) {
  if (stage.name == "copy") return 0;
  const double window_rows = stage.halo ? 2 * *stage.halo + 1 : 3;
  const double weight = stage.name == "denoise"                               ? 40
                        : stage.name == "median" || stage.name == "bilateral" ? 10
                                                                              : 1;
  return 0.25e-9 * weight * window_rows * stage.input.size().area() * stage.input.channels;
}

}  // namespace

BackendChoice choose_backend(std::optional<Backend> requested, const JobOutline& job) {
  if (requested) return {*requested, "it was asked for"};
  const auto needy = std::ranges::find_if(job.stages, [](const Stage& stage) { return !stage.opencv; });
  if (needy != job.stages.end()) return {Backend::tuned, needy->name + " needs an OpenCL device"};
  if (job.device_named) return {Backend::tuned, "a device was named", true};
  if (!job.frames) return {Backend::tuned, "a live source repays OpenCL's start-up", true, true};

  double seconds = 0;
  for (const Stage& stage : job.stages) seconds += cpu_seconds(stage) * *job.frames / usable_cores();
  const bool repays = seconds > kDeviceStartSeconds;
  return {repays ? Backend::tuned : Backend::cpu,
          fmt::format("filtering should take the CPU about {:.0f} ms, {} than OpenCL takes to start",
                      seconds * 1000, repays ? "more" : "less"),
          true, true};
}

}  // namespace cvocl
