#include "core/filter.hpp"
#include "filters/compose.hpp"

namespace cvocl {

Filter depth_filter() {
  return {.name = "depth",
          .help = "Changes the type of the samples; white stays white.",
          .params = {Param::choice("bits", {"8", "16", "float"}, "The new type")},
          .examples = {"depth:8", "depth:float"},
          .bind = [](const Args& args, const Shape& input) {
            const std::string& bits = args.text("bits");
            return depth_stage(input, bits == "8" ? Depth::u8 : bits == "16" ? Depth::u16 : Depth::f32);
          }};
}

}  // namespace cvocl
