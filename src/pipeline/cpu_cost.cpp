#include "pipeline/cpu_cost.hpp"

#include <algorithm>
#include <array>
#include <opencv2/core.hpp>

#include "core/test_picture.hpp"
#include "pipeline/host.hpp"
#include "pipeline/serial_opencv.hpp"

namespace cvocl {
namespace {

// A call this short is mostly page faults and set-up the first time.
constexpr double kShortCallSeconds = 0.002;
// A call this quick can be afforded on a picture 16 times as large.
constexpr double kQuickCallSeconds = 0.0015;

bool opencv_uses_one_thread(const std::string& filter) {
  static constexpr std::array kFilters{"median",    "box",      "convolve", "sobel", "scharr",
                                       "laplacian", "adaptive", "sauvola",  "erode", "dilate",
                                       "open",      "close",    "tophat"};
  return std::ranges::find(kFilters, filter) != kFilters.end();
}

/// The tuned kernel's work on a CPU device over OpenCV's. With PoCL 3.1 on one AMD EPYC core, medians of 5, 7
/// and 9 took 0.71, 0.06 and 0.09; other medians, sobel, blur, bilateral, denoise and sauvola 1.2 to 3.5.
double opencl_work_ratio(const Stage& stage) {
  const int radius = stage.name == "median" ? stage.halo.value_or(0) : 0;
  if (radius == 2) return 0.7;
  return radius == 3 || radius == 4 ? 0.1 : 2;
}

/// OpenCV's gradient magnitude goes through three float images, whose memory a sample is too small to show.
double paging_of(const Stage& stage) {
  constexpr double kSecondsPerNewByte = 0.7e-9;
  const auto* kernel = stage.steps.empty() ? nullptr : std::get_if<KernelStep>(&stage.steps.back());
  if (kernel == nullptr || !kernel->defines.contains("MAGNITUDE")) return 0;
  return kSecondsPerNewByte * 3 * sizeof(float) * stage.input.width * stage.input.height;
}

double samples_of(const Shape& shape) {
  return 1.0 * shape.width * shape.height * shape.channels;
}

/// In processor time, which other programs on the machine do not inflate.
double time_call(const Link& link, const Shape& shape, const cv::Mat& input) {
  const Stage stage = bind_chain({link}, shape).front();
  cv::Mat output;
  Temporaries temporaries(false);
  const auto call = [&] {
    const double start = thread_seconds();
    temporaries.rewind();
    stage.opencv(input, output, temporaries);
    return thread_seconds() - start;
  };
  const double seconds = call();
  return seconds < kShortCallSeconds ? std::min(seconds, call()) : seconds;
}

double time_on_sample(const Link& link, const Stage& stage) {
  const auto part = [&](int width, int height) {
    return stage.input.with_size({std::min(stage.input.width, width), std::min(stage.input.height, height)});
  };
  const Shape small = part(256, std::max(32, 4 * stage.halo.value_or(0)));
  const cv::Mat picture = test_picture(small);
  const double seconds = time_call(link, small, picture);

  // A small picture is mostly border, which made blur:5 look three times as slow as it is at 4K.
  const Shape large = part(8 * small.width, 2 * small.height);
  if (seconds > kQuickCallSeconds || 16 * samples_of(large) > samples_of(stage.input)) {
    return seconds * samples_of(stage.input) / samples_of(small);
  }
  const cv::Mat tiled = cv::repeat(picture, 2, 8)(cv::Rect({}, large.size())).clone();
  return time_call(link, large, tiled) * samples_of(stage.input) / samples_of(large);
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

CpuCost estimate_cpu_cost(const ParsedChain& chain, std::span<const Stage> stages) {
  const SerialOpenCv serial;
  CpuCost cost;
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const double work = work_of(chain[i], stages[i]);
    cost.work += work;
    cost.paging += paging_of(stages[i]);
    cost.serial_work += opencv_uses_one_thread(stages[i].name) ? work : 0;
    cost.opencl_work += work * opencl_work_ratio(stages[i]);
  }
  return cost;
}

}  // namespace cvocl
