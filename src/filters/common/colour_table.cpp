#include "filters/common/colour_table.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <opencv2/imgproc.hpp>

#include "filters/compose.hpp"

namespace cvocl {
namespace {

/// From the image's order to RGB, or back.
cv::Vec3f reordered(const cv::Vec3f& colour, ChannelOrder order) {
  return order == ChannelOrder::bgr ? cv::Vec3f(colour[2], colour[1], colour[0]) : colour;
}

/// OpenCV has no call for this, so it is a loop on the host on the umat backend too.
OpenCvCall look_up_each_pixel(const Shape& input, ColourTable table) {
  return [input, shared = std::make_shared<const ColourTable>(std::move(table))](
             cv::InputArray src, cv::OutputArray dst, Workspace&) {
    dst.create(src.size(), CV_MAKETYPE(src.depth(), 3));
    const cv::Mat from = src.getMat();
    const cv::Mat to = dst.getMat();
    cv::parallel_for_({0, from.rows}, [&](const cv::Range& rows) {
      cv::Mat row;
      for (int y = rows.start; y < rows.end; ++y) {
        from.row(y).convertTo(row, CV_32F, 1 / input.white());
        if (!input.has_colour()) cv::cvtColor(row, row, cv::COLOR_GRAY2RGB);
        for (cv::Vec3f& colour : cv::Mat3f(row))
          colour = reordered(shared->look_up(reordered(colour, input.order)), input.order);
        row.convertTo(to.row(y), to.depth(), input.white());
      }
    });
  };
}

PointStep interpolating_step(const Shape& input, const ColourTable& table) {
  cv::Vec4f scale;
  cv::Vec4f offset;
  for (int c = 0; c < 3; ++c) {
    const double entries_per_unit = (table.size - 1.0) / (table.domain_max[c] - table.domain_min[c]);
    scale[c] = static_cast<float>(entries_per_unit / input.white());
    offset[c] = static_cast<float>(-entries_per_unit * table.domain_min[c]);
  }
  cv::Mat entries(table.entries, true);
  // A fourth float makes each corner of a cell one load.
  if (table.is_cube) cv::cvtColor(entries.reshape(3, 1), entries, cv::COLOR_RGB2RGBA);
  return point_step(table.is_cube ? "colour/lut/cube.cl" : "colour/lut/curves.cl", input.as_colour(),
                    {{table.is_cube ? "global const float4* restrict" : "global const float* restrict",
                      "table", Argument::Table{entries}},
                     Argument::integer("last", table.size - 1),
                     Argument::scalar("float4", "scale", scale.val),
                     Argument::scalar("float4", "offset", offset.val)});
}

}  // namespace

cv::Vec3f ColourTable::look_up(const cv::Vec3f& colour) const {
  const auto last = static_cast<float>(size - 1);
  cv::Vec3i cell;
  cv::Vec3f fraction;
  for (int c = 0; c < 3; ++c) {
    const float wanted = (colour[c] - domain_min[c]) / (domain_max[c] - domain_min[c]) * last;
    const float position = wanted > 0 ? std::min(wanted, last) : 0;
    cell[c] = std::min(static_cast<int>(position), size - 2);
    fraction[c] = position - static_cast<float>(cell[c]);
  }
  if (!is_cube) {
    const auto along = [&](int c) {
      return std::lerp(entries[cell[c]][c], entries[cell[c] + 1][c], fraction[c]);
    };
    return {along(0), along(1), along(2)};
  }

  const cv::Vec3i strides(1, size, size * size);
  std::array axes{0, 1, 2};
  std::ranges::sort(axes, std::greater(), [&](int axis) { return fraction[axis]; });
  int corner = cell.dot(strides);
  cv::Vec3f result = entries[corner];
  for (const int axis : axes) {
    result += (entries[corner + strides[axis]] - entries[corner]) * fraction[axis];
    corner += strides[axis];
  }
  return result;
}

Stage colour_table_stage(const Shape& input, ColourTable table) {
  if (!table.is_cube && input.depth == Depth::u8) {
    cv::Mat3b bytes(1, 256);
    for (int level = 0; level < bytes.cols; ++level) {
      bytes(level) =
          reordered(table.look_up(cv::Vec3f::all(static_cast<float>(level) / 255)), input.order) * 255;
    }
    return lookup_stage(input, bytes);
  }
  const PointStep step = interpolating_step(input, table);
  return {.output = input.as_colour(),
          .footprint = Footprint::same_row(),
          .tolerance = Tolerance::one_level(),
          .opencv = carrying_alpha(input, look_up_each_pixel(input, std::move(table))),
          .steps = {step}};
}

Stage lookup_stage(const Shape& input, const cv::Mat& table) {
  const Shape output = table.channels() == 3 ? input.as_colour() : input;
  const OpenCvCall call = [table](cv::InputArray src, cv::OutputArray dst, Workspace& workspace) {
    if (table.channels() <= src.channels()) return cv::LUT(src, table, dst);
    const auto colours = workspace.next();
    cv::cvtColor(src, colours, cv::COLOR_GRAY2RGB);
    cv::LUT(colours, table, dst);
  };
  cv::Mat columns = table;
  if (table.channels() < output.colour_channels()) cv::cvtColor(table, columns, cv::COLOR_GRAY2RGB);
  return {.output = output,
          .footprint = Footprint::same_row(),
          .opencv = carrying_alpha(input, call),
          .steps = {point_step("common/lookup.cl", output,
                               {{"global const uchar* restrict", "table", Argument::Table{columns}}})}};
}

}  // namespace cvocl
