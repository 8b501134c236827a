#include <cstdint>
#include <opencv2/core.hpp>
#include "core/filter.hpp"
#include "filters/common/two_images.hpp"

namespace cvocl {
namespace {

void divide_floats(cv::InputArray first, cv::InputArray second, cv::OutputArray dst, Workspace& workspace) {
  const auto zeros = workspace.next();
  cv::divide(first, second, dst);
  cv::compare(second, cv::Scalar::all(0), zeros, cv::CMP_EQ);
  // A UMat takes only a mask of one channel.
  if (dst.isUMat()) {
    dst.getUMat().reshape(1).setTo(0, zeros.getUMat().reshape(1));
  } else {
    dst.getMat().setTo(0, zeros);
  }
}

void divide_images(cv::InputArray first, cv::InputArray second, cv::OutputArray dst, Workspace& workspace) {
  if (first.depth() == CV_32F) return divide_floats(first, second, dst, workspace);
  if (first.depth() == CV_8U) return cv::divide(first, second, dst, UINT8_MAX);
  // OpenCV turns a quotient that does not fit an int black.
  cv::OutputArray bounded = workspace.next();
  cv::min(first, second, bounded);
  cv::divide(bounded, second, dst, UINT16_MAX);
}

}  // namespace

Filter divide_filter() {
  return {.name = "divide",
          .help = "Divides by another image, in which white is 1. A division by zero gives black.",
          .params = {Param::image("image", "What to divide by")},
          .examples = {"flip:h,divide:@in"},
          .bind = [](const Args& args, const Shape& input) {
            return combining_stage(args, input, "two_images/divide.cl", divide_images);
          }};
}

}  // namespace cvocl
