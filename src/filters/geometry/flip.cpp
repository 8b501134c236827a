#include "core/filter.hpp"
#include "filters/common/geometry.hpp"
#include "filters/common/resample.hpp"

namespace cvocl {

Filter flip_filter() {
  return {.name = "flip",
          .help = "Mirrors the image.",
          .params = {Param::choice("direction", {"h", "v"}, "h swaps left and right, v top and bottom")
                         .by_default("h")},
          .examples = {"flip:h", "flip:v"},
          .bind = [](const Args& args, const Shape& input) -> Stage {
            const bool across = args.text("direction") == "h";
            return {.output = input,
                    .footprint = across ? Footprint::same_row() : Footprint(),
                    .opencv = [across](cv::InputArray src, cv::OutputArray dst,
                                       Workspace&) { cv::flip(src, dst, across ? 1 : 0); },
                    .steps = {pick_step(input, index_run(0, input.width, across),
                                        index_run(0, input.height, !across))}};
          }};
}

}  // namespace cvocl
