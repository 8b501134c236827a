#pragma once

#include <string>
#include <utility>
#include <vector>

namespace cvocl {

/// The name and version of each library that stills go through.
std::vector<std::pair<std::string, std::string>> still_library_versions();

}  // namespace cvocl
