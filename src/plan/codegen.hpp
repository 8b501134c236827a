#pragma once

#include <string>

#include "plan/plan.hpp"

namespace cvocl {

/// The whole OpenCL program of a pass. It depends on pixel types, radii and tiling, never on an image's size.
std::string generate_source(const Plan& plan, const Pass& pass);

/// The compiler options that go with that program.
std::string build_options(const Plan& plan, const Pass& pass);

}  // namespace cvocl
