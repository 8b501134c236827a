#include "tools/compare/replay.hpp"

#include <numeric>

#include "io/interrupt.hpp"
#include "tools/compare/differences.hpp"

namespace cvocl::tools {
namespace {

/// The first backend's results become `reference`.
Replay replay_on(Worker& worker, Backend backend, const SharedChain& chain,
                 std::span<const CapturedFrame> frames, int rounds, std::vector<cv::Mat>& reference) {
  const auto filter = [&](const CapturedFrame& frame) {
    throw_if_interrupted();
    return worker.filter(
        chain, Shape::of(frame.pixels), frame.time, [&](cv::Mat& pixels) { frame.pixels.copyTo(pixels); },
        backend);
  };
  Replay result{backend};
  const bool is_reference = reference.empty();
  Difference all;
  std::pair<double, double> worst;
  // This round is not timed, and so also compiles the kernels and pins the buffers.
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const cv::Mat pixels = filter(frames[i]).pixels;
    if (is_reference) reference.push_back(pixels.clone());
    if (!are_comparable(Shape::of(pixels), Shape::of(reference[i]))) {
      throw UsageError("the chain and --against must give the same size, depth and alpha");
    }
    const Difference gap = difference_between(pixels, reference[i]);
    all.max_levels = std::max(all.max_levels, gap.max_levels);
    all.differing_share += gap.differing_share / frames.size();
    if (std::pair(gap.max_levels, gap.differing_share) > worst) {
      worst = {gap.max_levels, gap.differing_share};
      result.worst_frame = i;
    }
  }
  if (!is_reference) result.difference = all;

  filter(frames.front());
  std::vector<double> times;
  for (int round = 0; round < rounds; ++round) {
    for (const CapturedFrame& frame : frames) times.push_back(1000 * filter(frame).report.filter_seconds);
  }
  result.fps = 1000 * times.size() / std::reduce(times.begin(), times.end());
  result.latency = summarize(times);
  return result;
}

}  // namespace

std::vector<Replay> replay(std::span<const CapturedFrame> frames, const SharedChain& chain,
                           const SharedChain& baseline, const RunSettings& settings, int rounds) {
  std::vector<Replay> results;
  std::vector<cv::Mat> reference;
  Runner runner(settings, {Backend::tuned, "a comparison needs a device"}, 1);
  runner.run([&](Worker& worker) {
    if (runs_on_cpu(bind_chain(*baseline, Shape::of(frames.front().pixels)))) {
      for (const Backend backend : {Backend::cpu, Backend::umat}) {
        results.push_back(replay_on(worker, backend, baseline, frames, rounds, reference));
      }
    }
    results.push_back(replay_on(worker, Backend::tuned, chain, frames, rounds, reference));
  });
  return results;
}

}  // namespace cvocl::tools
