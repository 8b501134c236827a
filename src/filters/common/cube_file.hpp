#pragma once

#include <string>

#include "filters/common/colour_table.hpp"

namespace cvocl {

constexpr int kLargestCube = 129;
constexpr int kLongestCurve = 65536;

/// Reads a 1D or 3D table in the .cube format. Throws UsageError, which names the file and the line.
ColourTable read_cube_file(const std::string& path);

}  // namespace cvocl
