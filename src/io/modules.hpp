#pragma once

#include <string>

namespace cvocl {

/// Raised whenever a module's header changes, so that a stale module is refused and not run.
constexpr int kModuleVersion = 1;

/// Loads cvocl_NAME.so from the program's folder or from ../lib/cvocl, for good, and returns what its
/// function `void* cvocl_module(int version)` does. Throws IoError, which names `libraries` as the way out.
void* load_module(const std::string& name, const std::string& libraries);

}  // namespace cvocl
