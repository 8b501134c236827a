#pragma once

#include <vector>

#include "core/filter.hpp"

namespace cvocl {

std::vector<Filter> colour_filters();
std::vector<Filter> edge_filters();

}  // namespace cvocl
