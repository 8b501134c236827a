#include <cmath>
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>
#include "core/filter.hpp"
#include "filters/common/two_images.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

Stage opaque_mix_stage(const Args& args, const Shape& input) {
  // In 65,536ths the sums of integers are exact, so their ties round alike on every processor.
  const double share =
      input.depth == Depth::f32 ? args.real("share") : std::round(args.real("share") * 65536) / 65536;
  const auto call = [share](cv::InputArray first, cv::InputArray second, cv::OutputArray dst,
                            Workspace& workspace) {
    if (first.depth() != CV_16U) return cv::addWeighted(first, 1 - share, second, share, 0, dst);
    const auto sums = workspace.next();
    cv::addWeighted(first, 1 - share, second, share, 0, sums, CV_64F);
    convert_samples(sums, dst, CV_16U);
  };
  return combining_stage(args, input, "two_images/mix.cl", call, {Argument::real("share", share)});
}

Stage mix_stage(const Args& args, const Shape& input) {
  const Shape& image = second_image(args, input);
  if (!image.has_alpha()) return opaque_mix_stage(args, input);
  const double share = args.real("share") / image.white();
  const auto call = [=](cv::InputArray first, cv::InputArray second, cv::OutputArray dst,
                        Workspace& workspace) {
    const auto alpha = workspace.next();
    const auto alphas = workspace.next();
    const auto gaps = workspace.next();
    const auto changes = workspace.next();
    cv::extractChannel(workspace.images.at("image"), alpha, image.channels - 1);
    if (first.channels() > 1) cv::cvtColor(alpha, alphas, cv::COLOR_GRAY2RGB);
    cv::subtract(second, first, gaps, cv::noArray(), CV_32F);
    cv::multiply(gaps, first.channels() > 1 ? alphas : alpha, changes, share, CV_32F);
    cv::add(first, changes, dst, cv::noArray(), first.depth());
  };
  Stage stage = combining_stage(args, input, "two_images/mix.cl", call, {Argument::real("share", share)});
  stage.tolerance = Tolerance::one_level();
  return stage;
}

}  // namespace

Filter mix_filter() {
  return {.name = "mix",
          .help = "Blends in a share of another image, and less of it where it is transparent.",
          .params = {Param::image("image", "What to blend in"),
                     Param::real("share", 0, 1, "How much of the result is that image").by_default("0.5")},
          .examples = {"flip:h,mix:@in:0.25"},
          .bind = mix_stage};
}

}  // namespace cvocl
