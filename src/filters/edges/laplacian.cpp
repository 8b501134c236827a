#include <opencv2/imgproc.hpp>
#include "core/filter.hpp"
#include "filters/common/derivative.hpp"
#include "filters/compose.hpp"

namespace cvocl {

Filter laplacian_filter() {
  return {.name = "laplacian",
          .help = "The sum of the luma's second derivatives; negative values saturate to 0.",
          .params = {Param::odd("size", 1, 7, "Width of the window; 1 is the four nearest neighbours")
                         .by_default("1")},
          .examples = {"laplacian", "laplacian:5"},
          .bind = [](const Args& args, const Shape& input) {
            return on_luma(input, [size = args.integer("size")](const Shape& gray) {
              return derivative_stage(gray, 2, 0, size, "SUM",
                                      [=](cv::InputArray src, cv::OutputArray dst, Workspace&) {
                                        cv::Laplacian(src, dst, -1, size, 1, 0, kDefaultBorder);
                                      });
            });
          }};
}

}  // namespace cvocl
