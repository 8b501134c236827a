#include <opencv2/core.hpp>

#include "core/filter.hpp"
#include "filters/common/gaussian.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

Stage sharpen_stage(const Args& args, const Shape& input) {
  const double sigma = args.real("sigma");
  const double amount = args.real("amount");
  // With alpha the backends' blurs may round apart, which the amount would multiply.
  const Stage blurred =
      gaussian_stage(input, gaussian_size(sigma, input), sigma, input.has_alpha() ? Depth::f32 : input.depth);
  Steps steps{StoreStep{"original"}};
  steps.insert(steps.end(), blurred.steps.begin(), blurred.steps.end());
  steps.emplace_back(point_step("smoothing/sharpen.cl", input,
                                {Argument::pixel("original", input), Argument::real("amount", amount)}));
  const auto call = [=, blur = blurred.opencv](cv::InputArray src, cv::OutputArray dst,
                                               Workspace& workspace) {
    const auto soft = workspace.next();
    blur(src, soft, workspace);
    cv::addWeighted(src, 1 + amount, soft, -amount, 0, dst, src.depth());
    if (input.has_alpha()) copy_alpha(src, dst);
  };
  return {.output = input,
          .footprint = blurred.footprint,
          .tolerance = Tolerance::one_level(),
          .opencv = call,
          .steps = steps};
}

}  // namespace

Filter sharpen_filter() {
  return {.name = "sharpen",
          .help = "An unsharp mask: adds the difference from a Gaussian blur.",
          .params = {Param::real("sigma", 0.1, 50, "Size of the detail, in pixels").by_default("1"),
                     Param::real("amount", 0, 10, "How much of the difference to add").by_default("1")},
          .examples = {"sharpen", "sharpen:2:1.5"},
          .bind = sharpen_stage};
}

}  // namespace cvocl
