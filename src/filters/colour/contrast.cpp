#include "core/filter.hpp"
#include "filters/compose.hpp"

namespace cvocl {

Filter contrast_filter() {
  return {.name = "contrast",
          .help = "Multiplies each sample's distance from mid-gray, then adds a bias.",
          .params = {Param::real("gain", 0, 100, "Over 1 adds contrast").by_default("1.2"),
                     Param::real("bias", -255, 255, "Levels to add").by_default("0").as_intensity()},
          .examples = {"contrast:1.3:-10"},
          .bind = [](const Args& args, const Shape& input) {
            const double gain = args.real("gain");
            const double offset = (1 - gain) * input.white() / 2 + args.real("bias") * input.level();
            return recolouring_stage(input, "colour/contrast.cl",
                                     {Argument::real("gain", gain), Argument::real("offset", offset)},
                                     [=](cv::InputArray src, cv::OutputArray dst, Workspace&) {
                                       convert_samples(src, dst, src.depth(), gain, offset);
                                     });
          }};
}

}  // namespace cvocl
