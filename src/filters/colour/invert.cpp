#include <opencv2/core.hpp>

#include "core/filter.hpp"
#include "filters/compose.hpp"

namespace cvocl {
namespace {

Stage invert_stage(const Shape& input) {
  Stage stage = recolouring_stage(input, "colour/invert.cl", {},
                                  [](cv::InputArray src, cv::OutputArray dst, Workspace&) {
                                    if (src.depth() == CV_32F)
                                      return convert_samples(src, dst, CV_32F, -1, 1);
                                    cv::bitwise_not(src, dst);
                                  });
  stage.tolerance = Tolerance::exact();
  return stage;
}

}  // namespace

Filter invert_filter() {
  return {.name = "invert",
          .help = "Makes a negative.",
          .examples = {"invert"},
          .bind = [](const Args&, const Shape& input) { return invert_stage(input); }};
}

}  // namespace cvocl
