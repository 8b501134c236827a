#pragma once

#include <vector>

#include "core/filter.hpp"

namespace cvocl {

/// Every built-in filter, family by family.
const std::vector<Filter>& builtin_filters();

}  // namespace cvocl
