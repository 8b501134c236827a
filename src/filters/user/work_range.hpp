#pragma once

// The work-items that a kernel in neither convention is launched with.

#include <opencv2/core/types.hpp>
#include <optional>
#include <string>
#include <vector>

#include "core/param.hpp"
#include "filters/user/declarations.hpp"
#include "filters/user/expressions.hpp"

namespace cvocl::user {

/// What a kernel's code shows of the range that it was written for.
struct RangeHabits {
  int dimensions = 2;
  /// Whether the first dimension counts rows.
  bool rows_first = false;
  /// Whether a work-item of a range of one dimension goes down a column.
  bool by_columns = false;
  /// Whether it compares anything with the image's size, and so is taken to stop surplus work-items.
  bool checks_bounds = false;
  bool knows_groups = false;
  bool shares_memory = false;
  /// Whether it has loops and asks for its group's size, and so is taken to work with any.
  bool takes_any_group = false;
  bool requires_group = false;
  /// Whether nothing in it counts on the whole of `group`, or of the usual one.
  bool takes_smaller_groups = false;
  /// As required, or as its constants and tiles suggest.
  std::optional<cv::Size> group;
  /// How far apart groups start, where the code multiplies their IDs by constants. Less than a group where
  /// each work-item loads one pixel of a tile with a halo.
  std::optional<cv::Size> advance;
};

/// All but `rows_first`, `by_columns` and `checks_bounds`.
RangeHabits range_habits(const KernelText& text, const Declarations& declarations, const Function& kernel);

struct WorkRange {
  /// Empty for a picture with more samples than an int counts.
  cv::Size items;
  int depth = 1;
  /// Empty where the driver chooses.
  cv::Size group;
  /// Whether groups that divide it serve as well, on a device that takes no larger.
  bool group_may_shrink = false;
  /// The pixels that whole groups cover.
  cv::Size covered;
  /// Whether the kernel gets a picture of that size, since nothing would stop its surplus work-items.
  bool pads = false;
  /// Whether its reqd_work_group_size is left out, which it cannot notice, so that it has no surplus.
  bool drops_requirement = false;
  std::string description;
};

/// `global` and `local`.
std::vector<Param> range_params();

struct RangeRequest {
  cv::Size size;
  int channels = 1;
  /// Whether the kernel takes a sample for each work-item, and not a pixel.
  bool by_samples = false;
  /// Padding would be counted.
  bool has_results = false;
};

/// Throws UsageError.
WorkRange work_range(const RangeHabits& habits, const Args& args, const RangeRequest& request);

}  // namespace cvocl::user
