#include "plan/layout.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"

namespace cvocl {
namespace {

constexpr int kLoadBytes = 16;
constexpr int kLongestSpan = 32;
constexpr int kFewestLanes = 4;

const Shape& covered_shape(const Pass& pass) {
  return pass.kernel.output ? *pass.kernel.output : pass.kernel_input;
}

/// The work-items in a row of a group that produce no output.
int helpers_across(const Pass& pass) {
  return 2 * divide_up(pass.kernel.helper_columns, pass.tiling.span);
}

void choose_item(Pass& pass, const Target& target) {
  const int channels = covered_shape(pass).channels;
  Tiling& tiling = pass.tiling;
  if (pass.kernel.unit == KernelStep::Unit::pixels) {
    // A tile is read by the word, so a work-item must start on one.
    while (pass.kernel.tile_radius && tiling.span * pass.kernel_input.pixel_bytes() % 4 != 0)
      tiling.span *= 2;
    // Wider work-items need fewer helpers, which leaves a small group room for the others.
    while (helpers_across(pass) > 2 && 2 * std::size_t(helpers_across(pass)) > target.max_group_size &&
           tiling.span < kLongestSpan) {
      tiling.span *= 2;
      tiling.rows = divide_up(tiling.rows, 2);
    }
    pass.item_samples = tiling.span * channels;
    while (tiling.group_x <= helpers_across(pass)) tiling.group_x *= 2;
    return;
  }
  tiling.span = std::clamp(tiling.span, kFewestLanes, 16);
  pass.item_samples = tiling.span;
  if (channels == 3 && !pass.after.empty()) {
    // Points need whole pixels: four of them, in 12 of 16 lanes.
    pass.item_samples = 12;
    tiling.rows = std::clamp(tiling.rows * tiling.span / 8, 1, tiling.rows);
    tiling.span = 16;
  }
}

std::size_t group_size(const Pass& pass) {
  return std::size_t(pass.tiling.group_x) * pass.tiling.group_y;
}

bool fits(const Pass& pass, const Target& target) {
  const std::size_t own_bytes = pass.kernel.local_bytes ? pass.kernel.local_bytes(pass.tiling) : 0;
  // Some drivers keep a few bytes of local memory for themselves.
  return tile_layout(pass).bytes + own_bytes + 64 <= target.local_memory &&
         group_size(pass) <= target.max_group_size;
}

/// Halves the work-group's longer side, so that it stays compact and spends little on its surroundings.
bool shrink(Pass& pass) {
  Tiling& tiling = pass.tiling;
  const int width = tiling.group_x * pass.item_samples / covered_shape(pass).channels;
  const bool wide = width > 2 * tiling.group_y * tiling.rows;
  for (int* side :
       {wide ? &tiling.group_x : &tiling.group_y, &tiling.group_y, &tiling.group_x, &tiling.rows}) {
    if (*side == 1 || (side == &tiling.group_x && *side / 2 <= helpers_across(pass))) continue;
    *side /= 2;
    return true;
  }
  const bool is_vector = pass.kernel.unit == KernelStep::Unit::samples && pass.item_samples == tiling.span;
  if (!is_vector || tiling.span == kFewestLanes) return false;
  pass.item_samples = tiling.span /= 2;
  return true;
}

/// Whether the pass fits with that tiling or a smaller one.
bool take_tiling(Pass& pass, const Target& target, const Tiling& tiling) {
  pass.tiling = tiling;
  choose_item(pass, target);
  while (!fits(pass, target)) {
    if (!shrink(pass)) return false;
  }
  return true;
}

/// Every core gets a block if the image has enough rows, and up to four if they are still tall, so that no
/// core waits long for the last.
cv::Size block_grid(const Pass& pass, const Target& target) {
  constexpr int kStretch = 64;
  constexpr int kFewestRows = 8;
  const cv::Size size = pass.kernel.extent.value_or(covered_shape(pass).size());
  const int across = divide_up(size.width, kStretch * pass.tiling.span);
  const int each = std::clamp(across * (size.height / pass.tiling.rows) / target.cores, 1, 4);
  return {across, std::min(divide_up(each * target.cores, across), divide_up(size.height, kFewestRows))};
}

}  // namespace

TileLayout tile_layout(const Pass& pass) {
  if (!pass.kernel.tile_radius) return {};
  const Shape& shape = pass.kernel_input;
  const int per_load = kLoadBytes / shape.sample_bytes();
  const int unit = pass.before.empty() ? per_load : per_load * shape.channels;
  const int margin = round_up(pass.kernel.tile_radius->width * shape.channels, per_load);
  const int own = pass.tiling.group_x * pass.item_samples;
  // The tile starts on a whole unit, which may be earlier than its margin does.
  const int lead = own % unit == 0 ? round_up(margin, unit) : margin + unit - 1;
  const int units_across = divide_up(lead + own + margin, unit);
  const int rows = pass.tiling.group_y * pass.tiling.rows + 2 * pass.kernel.tile_radius->height;
  return {unit, margin, units_across, rows, std::size_t(rows) * units_across * unit * shape.sample_bytes()};
}

void lay_out(Pass& pass, const Target& target, const Tuning& tuning) {
  const Shape& input = pass.kernel_input;
  pass.tuning_key = fmt::format("{}/{}x{}", pass.kernel.name, input.channels, 8 * input.sample_bytes());
  const auto tuned = tuning.find(pass.tuning_key);
  const Tiling& standard = target.cpu ? pass.kernel.cpu_tiling : pass.kernel.gpu_tiling;
  if (pass.kernel.unit == KernelStep::Unit::stretches) {
    const Tiling& wanted = tuned == tuning.end() ? standard : tuned->second;
    // The lines lie on a thread's stack, which a tuning must not overflow.
    pass.tiling = {std::min(wanted.span, 2 * standard.span), wanted.rows, 1, 1};
    pass.grid = block_grid(pass, target);
    return;
  }
  const bool takes_tuned = tuned != tuning.end() && take_tiling(pass, target, tuned->second);
  if (!takes_tuned && !take_tiling(pass, target, standard)) {
    throw DeviceError(
        group_size(pass) > target.max_group_size
            ? fmt::format("{} needs groups of {} work-items, and the device takes {}; use --backend cpu",
                          pass.kernel.name, group_size(pass), target.max_group_size)
            : fmt::format("{} needs more than the device's {} bytes of local memory; use a smaller window",
                          pass.kernel.name, target.local_memory));
  }

  const Tiling& tiling = pass.tiling;
  const Shape& covered = covered_shape(pass);
  const cv::Size extent = pass.kernel.extent.value_or(covered.size());
  const int items_across = divide_up(extent.width * covered.channels, pass.item_samples);
  pass.grid = {divide_up(items_across, tiling.group_x - helpers_across(pass)) * tiling.group_x,
               round_up(divide_up(extent.height, tiling.rows), tiling.group_y)};
}

}  // namespace cvocl
