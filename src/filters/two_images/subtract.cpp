#include <opencv2/core.hpp>
#include "core/filter.hpp"
#include "filters/common/two_images.hpp"

namespace cvocl {

Filter subtract_filter() {
  return {.name = "subtract",
          .help = "Subtracts another image; integers stop at black.",
          .params = {Param::image("image", "What to take away")},
          .examples = {"dilate:5,subtract:@in"},
          .bind = [](const Args& args, const Shape& input) {
            return combining_stage(args, input, "two_images/subtract.cl",
                                   [](cv::InputArray first, cv::InputArray second, cv::OutputArray dst,
                                      Workspace&) { cv::subtract(first, second, dst); });
          }};
}

}  // namespace cvocl
