#include "cli/job/totals.hpp"

#include <algorithm>
#include <cmath>

#include "tools/json.hpp"

namespace cvocl::cli {

using Total = Column::Total;

// Chan's update, which loses nothing where the spread is small beside the mean.
void Totals::Pool::add(const Pool& other) {
  if (total == Total::least || total == Total::greatest) {
    value = total == Total::least ? std::min(value, other.value) : std::max(value, other.value);
    return;
  }
  const long double gap = other.value - value;
  const long double share = other.weight / (weight + other.weight);
  squares += other.squares + gap * gap * weight * share;
  value += gap * share;
  weight += other.weight;
}

void Totals::add(const Group& other) {
  auto group = std::ranges::find_if(groups_, [&](const Group& known) {
    return known.keys == other.keys && known.is_projected == other.is_projected;
  });
  if (group == groups_.end()) group = groups_.insert(group, {other.keys, other.is_projected});
  group->rows += other.rows;
  for (const Pool& pool : other.pools) {
    const auto known = std::ranges::find(group->pools, pool.name, &Pool::name);
    known == group->pools.end() ? group->pools.push_back(pool) : known->add(pool);
  }
}

void Totals::add(const Totals& other) {
  for (const Group& group : other.groups_) add(group);
}

void Totals::add(const std::vector<PlacedRow>& rows) {
  for (const PlacedRow& row : rows) {
    if (!row.is_kept) continue;
    Group group{row.keys, row.is_projected, 1};
    for (const auto& [column, number] : row.cells) {
      const auto* value = std::get_if<double>(&number.value);
      if (column.total == Total::none || value == nullptr || std::isnan(*value)) continue;
      const bool is_spread = column.total == Total::deviation_of_pixels;
      const double weight = is_spread || column.total == Total::mean_of_pixels ? number.pixels : 1;
      if (weight > 0)
        group.pools.push_back({column.name, column.total, weight, is_spread ? number.mean : *value,
                               is_spread ? *value * *value * weight : 0});
    }
    add(group);
  }
}

tools::Json Totals::json() const {
  const bool has_frames = !std::ranges::all_of(groups_, &Group::is_projected);
  tools::Json totals = json_of(!has_frames);
  if (has_frames && std::ranges::any_of(groups_, &Group::is_projected)) totals["projected"] = json_of(true);
  return totals;
}

tools::Json Totals::json_of(bool projected) const {
  tools::Json totals{{"rows", 0}};
  std::size_t rows = 0;
  for (const Group& group : groups_) {
    if (group.is_projected != projected) continue;
    tools::Json& entry = group.keys.empty() ? totals : totals["each"].emplace_back();
    for (const auto& [key, value] : group.keys) entry["keys"][key] = value;
    entry["rows"] = group.rows;
    for (const Pool& pool : group.pools) {
      entry[pool.name] = static_cast<double>(
          pool.total == Total::deviation_of_pixels ? std::sqrt(pool.squares / pool.weight) : pool.value);
    }
    rows += group.rows;
  }
  totals["rows"] = rows;
  return totals;
}

}  // namespace cvocl::cli
