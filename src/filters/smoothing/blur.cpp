#include "core/filter.hpp"
#include "filters/common/gaussian.hpp"

namespace cvocl {

Filter blur_filter() {
  return {.name = "blur",
          .help = "A Gaussian blur.",
          .params = {Param::real("sigma", 0.1, 50,
                                 "Standard deviation in pixels; follows size if only that is given")
                         .by_default("1"),
                     Param::odd("size", 3, 401, "Width of the window; follows sigma if absent").or_absent()},
          .examples = {"blur:size=5", "blur", "blur:size=3", "blur:5", "blur:12"},
          .bind = [](const Args& args, const Shape& input) {
            const double sigma = args.has("size") && !args.has("sigma") ? 0 : args.real("sigma");
            const int size = args.has("size") ? args.integer("size") : gaussian_size(sigma, input);
            return gaussian_stage(input, size, sigma, input.depth);
          }};
}

}  // namespace cvocl
