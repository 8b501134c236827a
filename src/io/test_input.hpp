#pragma once

#include <string>

#include "core/shape.hpp"

namespace cvocl {

/// The shape that "test:WxH[:gray]" asks for. Throws UsageError.
Shape test_input_shape(const std::string& input);

}  // namespace cvocl
