#pragma once

#include <memory>

namespace cvocl::ocl {

/// Drivers that are built on Clang write "1 error generated." to stderr, and have no option against it. While
/// any result of this lives, stderr is a pipe whose reader drops those counts and passes on all other lines.
[[nodiscard]] std::shared_ptr<void> drop_compiler_counts();

/// For a signal handler that is about to replace the process, which the reader would not outlive.
void give_back_stderr() noexcept;

}  // namespace cvocl::ocl
