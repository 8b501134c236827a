// The worked example of docs/architecture.md. It is not built into cvocl.

#include "core/filter.hpp"
#include "filters/compose.hpp"

namespace cvocl {

Filter posterize() {
  const auto bind = [](const Args& args, const Shape& input) -> Stage {
    const double step = input.white() / (args.integer("levels") - 1);
    const auto call = [step](cv::InputArray src, cv::OutputArray dst, Workspace& workspace) {
      const auto counts = workspace.next();
      convert_samples(src, counts, CV_16S, 1 / step);
      convert_samples(counts, dst, src.depth(), step);
    };
    const std::vector arguments{Argument::real("scale", 1 / step), Argument::real("step", step)};
    return {.output = input,
            .footprint = Footprint::same_row(),
            .tolerance = Tolerance::one_level(),
            .opencv = carrying_alpha(input, call),
            .steps = {point_step("posterize", input, arguments)}};
  };
  return {.name = "posterize",
          .family = "Colour",
          .help = "Keeps a few levels of each colour.",
          .params = {Param::integer("levels", 2, 128, "How many").by_default("4")},
          .examples = {"posterize:4"},
          .bind = bind};
}

}  // namespace cvocl
