#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/filter.hpp"

namespace cvocl {

/// One stage as the user wrote it, checked but not yet bound to an image.
struct Link {
  Filter filter;
  Args args;
};

using ParsedChain = std::vector<Link>;

/// A chain that lacks required values can be described, but not bound.
enum class MissingValues { refused, allowed };

/// Parses `STAGE[,STAGE...]`, where a stage is `FILTER[:VALUE]...[:KEY=VALUE]...`. Throws UsageError.
ParsedChain parse_chain(std::string_view text, MissingValues missing = MissingValues::refused);

/// The files that the chain reads: kernels, what they include, and those that parameters name.
std::vector<std::string> files_of(const ParsedChain& chain);

/// Text that parses back to the same chain.
std::string to_string(const ParsedChain& chain);

/// `text` with a backslash before each character that has a meaning in a chain.
std::string escape_for_chain(std::string_view text);

/// Binds each stage to the output of the one before. Throws UsageError where one does not fit its image.
std::vector<Stage> bind_chain(const ParsedChain& chain, const Shape& input);

}  // namespace cvocl
