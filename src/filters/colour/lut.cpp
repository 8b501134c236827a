#include <fmt/format.h>
#include "core/filter.hpp"
#include "filters/common/colour_table.hpp"
#include "filters/common/cube_file.hpp"

namespace cvocl {

Filter lut_filter() {
  Param file = Param::text(
      "file", fmt::format("A .cube file: 3D up to size {}, or 1D up to {}", kLargestCube, kLongestCurve));
  file.names_file = true;
  return {.name = "lut",
          .help = "Grades the colours with a look-up table, interpolated tetrahedrally.",
          .params = {file},
          .examples = {"lut:samples/teal-orange.cube"},
          .bind = [](const Args& args, const Shape& input) {
            return colour_table_stage(input, read_cube_file(args.text("file")));
          }};
}

}  // namespace cvocl
