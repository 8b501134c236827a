#include <opencv2/core.hpp>
#include "core/filter.hpp"
#include "filters/common/two_images.hpp"

namespace cvocl {
namespace {

Stage multiply_stage(const Args& args, const Shape& input) {
  const double scale = 1 / input.white();
  const auto call = [scale](cv::InputArray first, cv::InputArray second, cv::OutputArray dst, Workspace&) {
    cv::multiply(first, second, dst, scale);
  };
  return combining_stage(args, input, "two_images/multiply.cl", call,
                         {Argument::real("reciprocal_white", scale)});
}

}  // namespace

Filter multiply_filter() {
  return {.name = "multiply",
          .help = "Multiplies by another image, in which white is 1.",
          .params = {Param::image("image", "What to multiply by")},
          .examples = {"flip:h,multiply:@in"},
          .bind = multiply_stage};
}

}  // namespace cvocl
