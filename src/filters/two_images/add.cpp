#include <opencv2/core.hpp>
#include "core/filter.hpp"
#include "filters/common/two_images.hpp"

namespace cvocl {

Filter add_filter() {
  return {.name = "add",
          .help = "Adds another image.",
          .params = {Param::image("image", "What to add")},
          .examples = {"flip:h,add:@in"},
          .bind = [](const Args& args, const Shape& input) {
            return combining_stage(args, input, "two_images/add.cl",
                                   [](cv::InputArray first, cv::InputArray second, cv::OutputArray dst,
                                      Workspace&) { cv::add(first, second, dst); });
          }};
}

}  // namespace cvocl
