#pragma once

// The types that a user's parameter may have, and their values as kernel arguments.

#include <optional>
#include <string>

#include "core/param.hpp"
#include "core/step.hpp"

namespace cvocl::user {

/// A required parameter with the whole range of a scalar or vector type. None for any other type.
std::optional<Param> param_of_type(const std::string& type, const std::string& name);

/// `value` must have passed the check of that parameter. A bool, which no kernel may take, becomes an int.
Argument argument_of_type(const std::string& type, const std::string& name, const std::string& value);

}  // namespace cvocl::user
