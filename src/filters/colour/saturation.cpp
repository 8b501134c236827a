#include <opencv2/imgproc.hpp>
#include "core/filter.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

Stage saturation_stage(const Shape& input, double amount) {
  if (!input.has_colour()) return copy_stage(input);
  const int to_gray = input.order == ChannelOrder::bgr ? cv::COLOR_BGR2GRAY : cv::COLOR_RGB2GRAY;
  return recolouring_stage(input, "colour/saturation.cl", {Argument::real("amount", amount)},
                           [=](cv::InputArray src, cv::OutputArray dst, Workspace& workspace) {
                             const auto luma = workspace.next();
                             const auto grays = workspace.next();
                             cv::cvtColor(src, luma, to_gray);
                             cv::cvtColor(luma, grays, cv::COLOR_GRAY2RGB);
                             cv::addWeighted(src, amount, grays, 1 - amount, 0, dst);
                           });
}

}  // namespace

Filter saturation_filter() {
  return {.name = "saturation",
          .help = "Multiplies each colour's distance from its own luma.",
          .params = {Param::real("amount", 0, 10, "0 is gray, 1 changes nothing").by_default("1.5")},
          .examples = {"saturation:1.6"},
          .bind = [](const Args& args, const Shape& input) {
            return saturation_stage(input, args.real("amount"));
          }};
}

}  // namespace cvocl
