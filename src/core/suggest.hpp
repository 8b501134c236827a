#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cvocl {

/// `. Did you mean "sobel"?` for the end of a message, or nothing when no choice is close to `typed`.
std::string did_you_mean(std::string_view typed, const std::vector<std::string>& choices);

}  // namespace cvocl
