#include <fmt/format.h>
#include "core/error.hpp"
#include "core/filter.hpp"
#include "filters/common/geometry.hpp"
#include "filters/common/resample.hpp"

namespace cvocl {
namespace {

Stage bind_crop(const Args& args, const Shape& input) {
  const cv::Rect area(args.integer("x"), args.integer("y"), args.integer("width"), args.integer("height"));
  if (area.br().x > input.width || area.br().y > input.height) {
    throw UsageError(
        fmt::format("{}x{} pixels at {},{} reach outside the {}x{} image; move or shrink the area",
                    area.width, area.height, area.x, area.y, input.width, input.height));
  }
  const std::vector<int> columns = index_run(area.x, area.width);
  const std::vector<int> rows = index_run(area.y, area.height);
  return {.output = input.with_size(area.size()),
          .footprint = pick_footprint(input, columns, rows),
          .opencv =
              [area](cv::InputArray src, cv::OutputArray dst, Workspace&) {
                if (src.isUMat()) {
                  src.getUMat()(area).copyTo(dst);
                } else {
                  src.getMat()(area).copyTo(dst);
                }
              },
          .steps = {pick_step(input, columns, rows)},
          .cpu = {.seconds = 0}};
}

}  // namespace

Filter crop_filter() {
  return {.name = "crop",
          .help = "Keeps a rectangle, which must lie inside the image.",
          .params = {Param::integer("x", 0, kLongestSide, "Its left column, from 0"),
                     Param::integer("y", 0, kLongestSide, "Its top row, from 0"),
                     Param::integer("width", 1, kLongestSide, "In pixels"),
                     Param::integer("height", 1, kLongestSide, "In pixels")},
          .examples = {"crop:5:2:50:9"},
          .bind = bind_crop};
}

}  // namespace cvocl
