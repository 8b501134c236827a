#pragma once

// The function of a user's file that cvocl calls, and the convention that it follows.

#include <span>
#include <string>
#include <vector>

#include "filters/user/declarations.hpp"

namespace cvocl::user {

struct Entry {
  enum class Convention { color, pixel, opencv, ffmpeg };

  Convention convention;
  Function function;
  /// What cvocl passes in the leading parameters, by the convention's names: "src", "src_step".
  std::vector<std::string> roles;

  /// The parameters after those: the stage's own.
  [[nodiscard]] std::span<const Function::Parameter> own_parameters() const {
    return std::span(function.parameters).subspan(roles.size());
  }
  [[nodiscard]] bool is_raw() const { return function.is_kernel; }
};

/// Whether a parameter takes a further picture.
bool is_picture(const Function::Parameter& parameter);

/// For a kernel, or a function named color or pixel. Throws UsageError, which goes through the parameters one
/// by one, if the signature does not fit.
Entry recognise(const Function& function);

}  // namespace cvocl::user
