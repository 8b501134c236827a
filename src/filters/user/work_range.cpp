#include "filters/user/work_range.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>
#include <numeric>

#include "core/padding.hpp"
#include "core/text.hpp"

namespace cvocl::user {
namespace {

constexpr int kUsualSide = 16;
constexpr int kUsualGroup = kUsualSide * kUsualSide;
constexpr int kLargestGroup = 1 << 14;

/// The highest dimension that it asks about, from 1, or 0 for none.
int dimensions_in(Code code) {
  int dimensions = 0;
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (is_one_of(code[at].text, {"get_global_id", "get_local_id", "get_group_id"}))
      dimensions =
          std::max(dimensions, std::clamp(constant_value(code_after(code, at + 1)).value_or(1), 0, 2) + 1);
  }
  return dimensions;
}

/// 16 for a tile's side of 16 + 2 * 3, and for one of 18.
int side_without_halo(Code side) {
  const std::vector<Code> terms = parts_of(unwrapped(side), "+");
  int own = 0;
  for (const Code term : terms) {
    if (unwrapped(term).size() == 1) own = std::max(own, constant_value(term).value_or(0));
  }
  if (terms.size() > 1 && own >= 4) return own;
  return static_cast<int>(std::bit_floor(unsigned(std::max(0, constant_value(side).value_or(0)))));
}

std::optional<cv::Size> group_of_tile(std::vector<Code> sides, int dimensions) {
  if (dimensions == 1) {
    const int length = side_without_halo(sides.back());
    return length < 16 ? std::nullopt : std::optional(cv::Size(std::min(length, kUsualGroup), 1));
  }
  const Code flat = unwrapped(sides[0]);
  if (sides.size() == 1 && parts_of(flat, "+-").size() == 1) sides = parts_of(flat, "*");
  if (sides.size() == 1) {
    const int length = constant_value(sides[0]).value_or(0);
    return length >= 64 && length < kUsualGroup ? std::optional(cv::Size(8, 8)) : std::nullopt;
  }
  const cv::Size group(side_without_halo(sides[1]), side_without_halo(sides[0]));
  const bool is_likely = std::min(group.width, group.height) >= 4 && group.width <= 64 && group.height <= 32;
  return is_likely ? std::optional(group) : std::nullopt;
}

/// From the arrays in local memory. Of several, the smallest is the one without a halo.
std::optional<cv::Size> group_of_tiles(Code body, int dimensions) {
  std::optional<cv::Size> least;
  for (std::size_t at = 0; at < body.size(); ++at) {
    if (!is_one_of(body[at].text, {"local", "__local"})) continue;
    std::vector<Code> sides;
    for (std::size_t open = at + 1 + code_after(body, at, "[;=").size(); word_at(body, open) == "[";)
      open += sides.emplace_back(code_after(body, open)).size() + 2;
    const std::optional<cv::Size> group = sides.empty() ? std::nullopt : group_of_tile(sides, dimensions);
    // In one dimension the short ones are tables, such as a few bins.
    if (group && (!least || (group->area() < least->area()) == (dimensions > 1))) least = group;
  }
  return least;
}

/// The variables that hold what `call` gives and nothing else, with its dimension.
std::map<std::string, int> copies_of(Code body, std::string_view call) {
  std::map<std::string, int> copies;
  for (std::size_t at = 0; at < body.size(); ++at) {
    if (assigns(body, at + 1) && word_at(body, at + 2) == call &&
        is_one_of(word_at(body, at + 6), {";", ","})) {
      copies[body[at].text] = word_at(body, at + 4) == "0" ? 0 : 1;
    } else if (assigns(body, at + 1) || updates(body, at + 1)) {
      copies.erase(body[at].text);
    }
  }
  return copies;
}

/// From get_group_id(0) * 16.
std::optional<cv::Size> group_of_origins(Code body, int dimensions) {
  const std::map<std::string, int> copies = copies_of(body, "get_group_id");
  cv::Size group(0, dimensions == 1 ? 1 : 0);
  for (std::size_t at = 2; at + 4 < body.size(); ++at) {
    const auto copy = copies.find(body[at].text);
    if (body[at].text != "get_group_id" && copy == copies.end()) continue;
    const std::size_t end = at + (copy == copies.end() ? 4 : 1);
    const Code factor = body[end].text == "*"      ? code_after(body, end, "+-;,")
                        : body[at - 1].text == "*" ? body.subspan(at - 2, 1)
                                                   : Code();
    const bool is_first = copy == copies.end() ? body[at + 2].text == "0" : copy->second == 0;
    int& side = is_first ? group.width : group.height;
    if (side == 0) side = std::clamp(constant_value(factor).value_or(0), 0, 1024);
  }
  return group.empty() ? std::nullopt : std::optional(group);
}

/// The size of an array in local memory that is filled at tile[local y][local x] alone, and so needs a
/// work-item for each element.
std::optional<cv::Size> tile_filled_at_once(Code body) {
  const std::map<std::string, int> ids = copies_of(body, "get_local_id");
  const auto is_id = [&](Code code) {
    return (code.size() == 1 && ids.contains(code[0].text)) ||
           (code.size() == 4 && code[0].text == "get_local_id");
  };
  std::string name;
  std::optional<cv::Size> size;
  for (std::size_t at = 0; at < body.size(); ++at) {
    if (word_at(body, at + 1) != "[") continue;
    const Code row = code_after(body, at + 1);
    const std::size_t open = at + row.size() + 3;
    if (word_at(body, open) != "[") continue;
    const Code column = code_after(body, open);
    if (name.empty() && is_one_of(word_at(body, at - 2), {"local", "__local"})) {
      name = body[at].text;
      size = cv::Size(constant_value(column).value_or(0), constant_value(row).value_or(0));
    } else if (body[at].text == name && assigns(body, open + column.size() + 2) &&
               !(is_id(row) && is_id(column))) {
      return std::nullopt;
    }
  }
  return size;
}

bool is_within(cv::Size inner, cv::Size outer) {
  return inner.width < outer.width && inner.height < outer.height;
}

std::optional<cv::Size> checked_group(double width, double height) {
  const bool is_right = width >= 1 && height >= 1 && width * height <= kLargestGroup &&
                        width == std::floor(width) && height == std::floor(height);
  return is_right ? std::optional(cv::Size(int(width), int(height))) : std::nullopt;
}

cv::Size parse_group(const std::string& text) {
  std::string list = lower_case(text);
  std::ranges::replace(list, 'x', '/');
  const std::vector<double> sides = parse_numbers(list).value_or(std::vector(3, 0.0));
  if (const auto group = checked_group(sides[0], sides.size() == 1 ? 1 : sides[1]);
      group && sides.size() <= 2)
    return *group;
  throw UsageError(fmt::format(
      "local cannot be \"{}\"; it takes a work-group's size, such as 16x16 or 256, of up to {} work-items",
      text, kLargestGroup));
}

/// Empty where the driver may choose.
cv::Size choose_group(const RangeHabits& habits, const Args& args, const WorkRange& range, bool has_results) {
  if (args.has("local")) {
    const cv::Size given = parse_group(args.text("local"));
    if (!habits.requires_group || habits.group.value_or(given) == given) return given;
    throw UsageError("local differs from the kernel's reqd_work_group_size; leave it out");
  }
  if (range.drops_requirement || (!habits.knows_groups && !habits.requires_group)) return {};
  if (habits.requires_group && !habits.group)
    throw UsageError("the kernel's reqd_work_group_size is no plain number; repeat it, as in local=16x16");
  const cv::Size group = habits.group.value_or(habits.dimensions == 1 ? cv::Size(kUsualGroup, 1)
                                                                      : cv::Size(kUsualSide, kUsualSide));
  if (habits.checks_bounds || habits.requires_group) return group;
  if (!habits.shares_memory && !habits.group) return {};
  if (!has_results || !habits.takes_any_group) return group;
  return {std::gcd(group.width, range.items.width), std::gcd(group.height, range.items.height)};
}

}  // namespace

RangeHabits range_habits(const KernelText& text, const Declarations& declarations, const Function& kernel) {
  RangeHabits habits{.dimensions = 0};
  const Code code = text.code;
  const Code body = kernel.body(text);
  std::set<std::string_view> called{kernel.name};
  // A function comes before those that call it.
  for (std::size_t index = declarations.functions.size(); index-- > 0;) {
    const Function& function = declarations.functions[index];
    if (!called.contains(function.name)) continue;
    const Code own = function.body(text);
    for (const KernelText::Word& word : own) called.insert(word.text);
    habits.dimensions = std::max(habits.dimensions, dimensions_in(own));
  }
  // A macro may hide the calls.
  if (habits.dimensions == 0) habits.dimensions = text.text.find("_id(1)") == std::string::npos ? 1 : 2;
  const auto calls = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names, [&](std::string_view name) { return called.contains(name); });
  };
  habits.shares_memory = calls({"barrier", "local", "__local"});
  habits.takes_any_group = calls({"get_local_size"}) && calls({"for", "while"});
  habits.knows_groups =
      habits.shares_memory || calls({"get_local_size", "get_local_id", "get_group_id", "get_num_groups"});
  const std::optional<cv::Size> origins = group_of_origins(body, habits.dimensions);
  if (habits.dimensions > 1) habits.advance = origins;
  for (std::size_t at = kernel.body_start - 1; !is_one_of(word_at(code, at), {"}", ";", ""}); --at) {
    if (code[at].text != "reqd_work_group_size") continue;
    const std::vector<Code> sides = parts_of(code_after(code, at + 1), ",");
    habits.requires_group = true;
    if (sides.size() == 3)
      habits.group =
          checked_group(constant_value(sides[0]).value_or(0), constant_value(sides[1]).value_or(0));
    return habits;
  }
  habits.group = origins ? origins : group_of_tiles(body, habits.dimensions);
  habits.takes_smaller_groups = !origins && (!habits.shares_memory || habits.takes_any_group ||
                                             (!habits.group && calls({"get_local_size"})));
  const std::optional<cv::Size> tile = tile_filled_at_once(body);
  if (habits.advance && tile && is_within(*habits.advance, *tile))
    habits.group = checked_group(tile->width, tile->height);
  return habits;
}

std::vector<Param> range_params() {
  return {Param::choice("global", {"xy", "yx", "pixels", "samples", "rows", "columns"},
                        "What the work-items stand for")
              .or_absent(),
          Param::text("local", "The size of a work-group, such as 16x16 or 256").or_absent()};
}

WorkRange work_range(const RangeHabits& habits, const Args& args, const RangeRequest& request) {
  const auto [width, height] = request.size;
  const std::string order = args.has("global")      ? args.text("global")
                            : habits.dimensions > 1 ? (habits.rows_first ? "yx" : "xy")
                            : habits.rows_first     ? "rows"
                            : habits.by_columns     ? "columns"
                            : request.by_samples    ? "samples"
                                                    : "pixels";
  if (1.0 * width * height * request.channels > INT_MAX - kLargestGroup) return {.covered = request.size};
  const bool is_flat = order == "pixels" || order == "samples";
  const bool is_turned = order == "yx" || order == "rows";
  WorkRange range{.items = is_turned ? cv::Size(height, width) : request.size,
                  .depth = habits.dimensions == 3 ? request.channels : 1,
                  .covered = request.size,
                  .drops_requirement = habits.requires_group && !habits.knows_groups &&
                                       !habits.checks_bounds && !args.has("local")};
  if (is_flat) range.items.width = width * height * (order == "samples" ? request.channels : 1);
  if (order.size() > 2) range.items.height = 1;
  range.group = choose_group(habits, args, range, request.has_results);
  range.group_may_shrink = !args.has("local") && habits.takes_smaller_groups;
  range.description = order.size() > 2
                          ? fmt::format("{} {}", range.items.width, order)
                          : fmt::format("{}x{}, as {}", range.items.width, range.items.height, order);
  if (range.group.empty()) return range;

  range.description += fmt::format(", in groups of {}x{}", range.group.width, range.group.height);
  const cv::Size advance =
      habits.advance && is_within(*habits.advance, range.group) ? *habits.advance : range.group;
  const cv::Size whole(round_up(range.items.width, advance.width),
                       round_up(range.items.height, advance.height));
  const bool fits = whole == range.items;
  if (advance != range.group) {
    range.description += fmt::format(" that start {}x{} apart", advance.width, advance.height);
    range.items = {whole.width / advance.width * range.group.width,
                   whole.height / advance.height * range.group.height};
  }
  if (fits) return range;
  if (request.has_results && !habits.checks_bounds) {
    throw UsageError(fmt::format(
        "the kernel checks no bounds, so its results would count the surplus of {}; {}, or crop the image",
        range.description, habits.requires_group ? "add a check" : "give a local= that divides the range"));
  }
  if (is_flat) {
    range.covered.height += divide_up(range.group.width, width);
  } else {
    const cv::Size reach = is_turned ? cv::Size(whole.height, whole.width) : whole;
    range.covered = {std::max(width, reach.width), std::max(height, reach.height)};
    range.pads = !habits.checks_bounds;
  }
  if (range.pads) range.description += ", on a picture that is padded to whole groups";
  return range;
}

}  // namespace cvocl::user
