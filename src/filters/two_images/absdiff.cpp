#include <opencv2/core.hpp>
#include "core/filter.hpp"
#include "filters/common/two_images.hpp"

namespace cvocl {

Filter absdiff_filter() {
  return {.name = "absdiff",
          .help = "The size of the difference from another image.",
          .params = {Param::image("image", "What to compare with")},
          .examples = {"flip:h,absdiff:@in"},
          .bind = [](const Args& args, const Shape& input) {
            return combining_stage(args, input, "two_images/absdiff.cl",
                                   [](cv::InputArray first, cv::InputArray second, cv::OutputArray dst,
                                      Workspace&) { cv::absdiff(first, second, dst); });
          }};
}

}  // namespace cvocl
