#include "core/filter.hpp"
#include "filters/common/derivative.hpp"

namespace cvocl {

Filter sobel_filter() {
  std::vector<Param> params = order_params(2);
  params.push_back(Param::odd("size", 3, 7, "Width of the window").by_default("3"));
  return {.name = "sobel",
          .help = "The magnitude of the luma's Sobel gradient, or with dx and dy one derivative.",
          .params = params,
          .examples = {"sobel", "sobel:dx=1:dy=0", "sobel:dx=1:dy=2:size=5"},
          .bind = [](const Args& args, const Shape& input) {
            return gradient_stage(args, input, args.integer("size"));
          }};
}

}  // namespace cvocl
