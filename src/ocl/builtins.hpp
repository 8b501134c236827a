#pragma once

#include <string>
#include <string_view>

namespace cvocl::ocl {

/// PoCL parses Clang's ten thousand declarations of built-in functions for each program, and preprocesses
/// them even to find one in its cache. With this option it leaves them out.
constexpr const char* kWithoutBuiltins = " -D_OPENCL_H_";

/// What takes their place: each common function that `source` names, with all its overloads but those for
/// `half`. A source that calls a rarer one does not compile with these.
std::string builtin_declarations(std::string_view source);

}  // namespace cvocl::ocl
