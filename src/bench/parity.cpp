#include "bench/parity.hpp"

#include <algorithm>
#include <opencv2/core.hpp>

namespace cvocl::bench {
namespace {

bool has_cpu_call(const Stage& stage) {
  return static_cast<bool>(stage.opencv);
}

}  // namespace

cv::Mat run_once(Backend backend, std::span<const Stage> stages, const cv::Mat& input, ocl::Device* device,
                 const PlanOptions& options) {
  cv::Mat output;
  make_executor(backend, {stages.begin(), stages.end()}, device, options)->run(input, output);
  return output;
}

bool runs_on_cpu(std::span<const Stage> stages) {
  return std::ranges::all_of(stages, has_cpu_call);
}

bool Parity::holds() const {
  return fusion_is_exact && std::ranges::all_of(stages, [](const std::optional<Difference>& difference) {
           return !difference || difference->within_tolerance;
         });
}

Parity check_parity(std::span<const Stage> stages, const cv::Mat& input, const cv::Mat& tuned,
                    ocl::Device& device, const PlanOptions& options, const cv::Mat& cpu) {
  Parity parity{.stages{stages.size(), std::nullopt}};
  if (std::ranges::none_of(stages, has_cpu_call)) return parity;

  const bool single = stages.size() == 1;
  bool all_exact = true;
  cv::Mat image = input;
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const std::span stage = stages.subspan(i, 1);
    const cv::Mat actual = single ? tuned : run_once(Backend::tuned, stage, image, &device, options);
    if (!stages[i].opencv) {
      image = actual;
      continue;
    }
    image = single && !cpu.empty() ? cpu : run_once(Backend::cpu, stage, image);
    const Difference difference = measure_difference(actual, image, stages[i].tolerance);
    all_exact = all_exact && difference.differing_share == 0;
    parity.stages[i] = difference;
  }

  if (!single && runs_on_cpu(stages)) {
    PlanOptions apart = options;
    apart.fuse = false;
    const cv::Mat unfused = all_exact ? image : run_once(Backend::tuned, stages, input, &device, apart);
    parity.fusion_is_exact = measure_difference(tuned, unfused).within_tolerance;
  }
  return parity;
}

cv::Mat draw_difference(const cv::Mat& actual, const cv::Mat& reference) {
  const Shape shape = Shape::of(reference);
  const double largest = measure_difference(actual, reference).max_levels;
  cv::Mat picture = cv::Mat::zeros(shape.size(), CV_8UC3);
  cv::Mat ours;
  cv::Mat theirs;
  for (int y = 0; y < shape.height; ++y) {
    actual.row(y).convertTo(ours, CV_32F, 1 / shape.level());
    reference.row(y).convertTo(theirs, CV_32F, 1 / shape.level());
    cv::patchNaNs(ours, -255);
    cv::patchNaNs(theirs, -255);
    for (int x = 0; x < shape.width; ++x) {
      float gap = 0;
      for (int c = 0; c < shape.channels; ++c) {
        gap = std::max(gap, std::abs(ours.ptr<float>(0, x)[c] - theirs.ptr<float>(0, x)[c]));
      }
      if (gap > 0)
        picture.at<cv::Vec3b>(y, x) = {255, cv::saturate_cast<uchar>(255 * (1 - gap / largest)), 0};
    }
  }
  return picture;
}

}  // namespace cvocl::bench
