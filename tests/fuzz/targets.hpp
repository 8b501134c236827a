#pragma once

#include <string>
#include <string_view>

namespace cvocl::fuzz {

enum class Verdict { accepted, refused, skipped };

/// Gives `input` to the parser named chain, template, kernel, cube, matrix or tuning. A refusal must be that
/// parser's own kind of error; any other exception, and a result that breaks an invariant, comes out as an
/// exception.
///
/// It runs in a scratch folder, and skips inputs that could name a file outside it.
Verdict run(std::string_view target, const std::string& input);

}  // namespace cvocl::fuzz
