#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace cvocl {

/// What the user should hear about a file, each thing once.
using Warnings = std::vector<std::string>;

inline void add_warnings(Warnings& all, const Warnings& more) {
  for (const std::string& warning : more) {
    if (std::ranges::count(all, warning) == 0) all.push_back(warning);
  }
}

}  // namespace cvocl
