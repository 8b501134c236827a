#pragma once

#include <vector>

#include "core/filter.hpp"

namespace cvocl {

std::vector<Filter> colour_filters();
std::vector<Filter> smoothing_filters();
std::vector<Filter> edge_filters();
std::vector<Filter> binary_filters();
std::vector<Filter> morphology_filters();
std::vector<Filter> histogram_filters();
std::vector<Filter> geometry_filters();

// Members of those families that have a file to themselves.
Filter median_filter();
Filter convolve_filter();
Filter denoise_filter();
Filter canny_filter();
Filter otsu_filter();

}  // namespace cvocl
