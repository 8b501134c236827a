#pragma once

#include <exception>

namespace cvocl::cli {

enum class ExitStatus {
  done = 0,
  io_failed = 1,
  wrong_usage = 2,
  device_unavailable = 3,
  wrong_pixels = 4,
  interrupted = 130,
};

/// Logs `error` in words for the user, and returns the status that its type stands for.
ExitStatus report_failure(const std::exception& error);

}  // namespace cvocl::cli
