#include "tools/suite/matmul.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "core/source.hpp"
#include "ocl/memory.hpp"
#include "ocl/timing.hpp"
#include "plan/plan.hpp"
#include "tools/suite/cpu_matmul.hpp"

namespace cvocl::tools {
namespace {

double error_of(const cv::Mat& product, const cv::Mat& expected) {
  if (!cv::checkRange(product)) return std::numeric_limits<double>::infinity();
  return cv::norm(product, expected, cv::NORM_INF | cv::NORM_RELATIVE);
}

}  // namespace

ocl::Launch matmul_launch(ocl::Device& device, int side) {
  const int blocks = side / 128;
  return ocl::fitted(target_of(device.info()), [&](const Target& target) -> ocl::Launch {
    // The local memory for each 8 of DEPTH, with a little for the driver.
    constexpr std::size_t kSliceBytes = 17000;
    const std::size_t depth = 8 * std::min<std::size_t>(target.local_memory / kSliceBytes, 2);
    if (target.cpu || target.max_group_size < 256 || depth == 0) {
      return {device.program(kernel_file("bench/matmul_cpu.cl").text),
              "matmul",
              {side / 16, blocks},
              {target.cpu ? 1 : 8, 1}};
    }
    return {
        device.program(fmt::format("#define DEPTH {}\n{}", depth, kernel_file("bench/matmul_gpu.cl").text)),
        "matmul",
        {256 * blocks, blocks},
        {256, 1}};
  });
}

MatmulResult measure_matmul(ocl::Device& device, int side, const CudaPeer* cuda) {
  cv::Mat a(side, side, CV_32F);
  cv::Mat b(side, side, CV_32F);
  cv::RNG rng(1);
  for (const cv::Mat& factor : {a, b}) rng.fill(factor, cv::RNG::UNIFORM, -1, 1);
  cv::Mat expected = cv::Mat::zeros(side, side, CV_32F);
  cv::Mat product = cv::Mat::zeros(side, side, CV_32F);

  ocl::Launch launch = matmul_launch(device, side);
  std::vector<cv::UMat> buffers;
  for (int i = 0; i < 3; ++i) launch.add(ocl::buffer_of(buffers.emplace_back(ocl::allocate(a.step * side))));
  launch.add(side);
  const Batch compute = opencl_batch([&] { launch.enqueue(); });

  const Trial on_cpu = [&] { return std::vector{elapsed_ms([&] { multiply_on_cpu(a, b, expected); })}; };
  const Trial round_trip = [&] {
    const double push = elapsed_ms([&] {
      ocl::write_rows(a, ocl::buffer_of(buffers[0]), a.step);
      ocl::write_rows(b, ocl::buffer_of(buffers[1]), b.step);
      ocl::finish();
    });
    const double computing = compute(1, Clock::host);
    const double pull =
        elapsed_ms([&] { ocl::read_rows(ocl::buffer_of(buffers[2]), product.step, product); });
    return std::vector{push + computing + pull, push, pull};
  };
  round_trip();
  std::vector trials{on_cpu, round_trip, batch_trial(compute)};
  if (cuda != nullptr) trials.push_back(batch_trial(cuda->prepare_matmul(a, b)));
  const auto times = sample_in_turns(trials, {.max_ms = 600, .min_runs = 2});

  MatmulResult result{.side = side,
                      .cpu = times[0][0],
                      .opencl = {times[2][0], times[2][1], error_of(product, expected)},
                      .push = times[1][1],
                      .pull = times[1][2],
                      .total = times[1][0]};
  if (cuda != nullptr)
    result.cublas = {times[3][0], times[3][1], error_of(cuda->download(expected), expected)};
  return result;
}

}  // namespace cvocl::tools
