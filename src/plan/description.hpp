#pragma once

// In a batch, a pass takes its parameters from a description of each image in device memory.

#include <climits>
#include <vector>

#include "plan/parameters.hpp"

namespace cvocl {

/// `Region` of kernels/lib/base.cl, which is each pass's first parameter.
struct DeviceRegion {
  int first_row = 0;
  int missing_rows = 0;
  int own_top = 0;
  int own_end = INT_MAX;
  FrameTime time;
  cv::Size groups;
};

/// The work-groups of a pass's grid.
inline cv::Size groups_of(const Pass& pass) {
  return {pass.grid.width / pass.tiling.group_x, pass.grid.height / pass.tiling.group_y};
}

/// `PassHead` of kernels/lib/batch.cl, with which each description starts. Images are offsets into the batch.
struct DescriptionHead {
  DeviceRegion region;
  cv::Size input;
  cv::Size output;
  unsigned source = 0;
  unsigned source_pitch = 0;
  unsigned destination = 0;
  unsigned destination_pitch = 0;
};

struct DescriptionLayout {
  /// For each of parameters_of(). A pointer is an offset into the batch, and an image's pitch follows that.
  std::vector<std::size_t> places;
  /// From one image's description to the next.
  std::size_t bytes = 0;
};

DescriptionLayout description_layout(const std::vector<Parameter>& parameters);

}  // namespace cvocl
