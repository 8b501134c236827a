#include "pipeline/cpu_cost.hpp"

#include <algorithm>
#include <array>

#include "core/test_picture.hpp"
#include "pipeline/serial_opencv.hpp"
#include "pipeline/stopwatch.hpp"

namespace cvocl {
namespace {

// A call this short is mostly page faults and set-up the first time.
constexpr double kShortCallSeconds = 0.005;

bool opencv_uses_one_thread(const std::string& filter) {
  static constexpr std::array kFilters{"median",    "box",      "convolve", "sobel", "scharr",
                                       "laplacian", "adaptive", "sauvola",  "erode", "dilate",
                                       "open",      "close",    "tophat"};
  return std::ranges::find(kFilters, filter) != kFilters.end();
}

/// The tuned kernel's work on a CPU device over OpenCV's.
double opencl_work_ratio(const Stage& stage) {
  return stage.name == "median" ? 0.5 : 2;
}

double samples_of(const Shape& shape) {
  return 1.0 * shape.width * shape.height * shape.channels;
}

double time_on_sample(const Link& link, const Stage& stage) {
  const int rows = std::max(48, 4 * stage.halo.value_or(0));
  const Shape shape =
      stage.input.with_size({std::min(stage.input.width, 256), std::min(stage.input.height, rows)});
  const Stage small = bind_chain({link}, shape).front();
  const cv::Mat input = test_picture(shape);
  cv::Mat output;
  Temporaries temporaries(false);
  const auto call = [&] {
    const Stopwatch clock;
    temporaries.rewind();
    small.opencv(input, output, temporaries);
    return clock.seconds();
  };
  double seconds = call();
  if (seconds < kShortCallSeconds) seconds = std::min(call(), call());
  return seconds * samples_of(stage.input) / samples_of(shape);
}

double work_of(const Link& link, const Stage& stage) {
  // A small picture says nothing of a change of size. Resampling costs about a nanosecond a sample.
  if (stage.input.size() != stage.output.size()) {
    return stage.name == "crop" ? 0 : 0.5e-9 * (samples_of(stage.input) + samples_of(stage.output));
  }
  if (stage.name == "resize" || stage.name == "crop") return 0;
  return time_on_sample(link, stage);
}

}  // namespace

CpuCost estimate_cpu_cost(const Chain& chain, std::span<const Stage> stages) {
  const SerialOpenCv serial;
  CpuCost cost;
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const double work = work_of(chain[i], stages[i]);
    cost.work += work;
    cost.serial_work += opencv_uses_one_thread(stages[i].name) ? work : 0;
    cost.opencl_work += work * opencl_work_ratio(stages[i]);
  }
  return cost;
}

}  // namespace cvocl
