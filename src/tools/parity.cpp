#include "tools/parity.hpp"

#include <algorithm>
#include <opencv2/core.hpp>

#include "runtime/backend_choice.hpp"

namespace cvocl::tools {

cv::Mat run_once(Backend backend, std::span<const Stage> stages, const cv::Mat& input, ocl::Device* device,
                 const PlanOptions& options) {
  cv::Mat output;
  make_executor(backend, {stages.begin(), stages.end()}, device, options)->run(input, output);
  return output;
}

bool Parity::holds() const {
  return fusion_is_exact && std::ranges::all_of(stages, [](const std::optional<Difference>& difference) {
           return !difference || difference->within_tolerance;
         });
}

Parity check_parity(std::span<const Stage> stages, const cv::Mat& input, const cv::Mat& tuned,
                    ocl::Device& device, const PlanOptions& options, const cv::Mat& cpu) {
  Parity parity{.stages{stages.size(), std::nullopt}};
  if (std::ranges::none_of(stages, [](const Stage& stage) { return bool(stage.opencv); })) return parity;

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

}  // namespace cvocl::tools
