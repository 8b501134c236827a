#pragma once

#include <vector>

#include "core/filter.hpp"

namespace cvocl {

/// The steps that steer a chain and filter nothing themselves: as, from, save, each, keep and project.
const std::vector<Filter>& flow_steps();

/// All that a chain can name but users' kernels: the built-in filters, and then the above.
std::vector<Filter> builtin_steps();

/// One of those, `expr`, or a user's file. Throws UsageError with the valid choices.
Filter find_step(std::string_view name);

}  // namespace cvocl
