#include <opencv2/imgproc.hpp>
#include "core/filter.hpp"
#include "filters/common/derivative.hpp"

namespace cvocl {

Filter scharr_filter() {
  return {.name = "scharr",
          .help = "Like sobel, with 3x3 weights that treat all directions more evenly.",
          .params = order_params(1),
          .examples = {"scharr", "scharr:dx=0:dy=1"},
          .bind = [](const Args& args, const Shape& input) {
            return gradient_stage(args, input, cv::FILTER_SCHARR);
          }};
}

}  // namespace cvocl
