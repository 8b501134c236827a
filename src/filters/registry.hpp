#pragma once

#include <string_view>
#include <vector>

#include "core/filter.hpp"

namespace cvocl {

/// Every built-in filter, family by family.
const std::vector<Filter>& builtin_filters();

/// A built-in filter, `expr`, or a user's file. Throws UsageError with the valid choices.
Filter find_filter(std::string_view name);

}  // namespace cvocl
