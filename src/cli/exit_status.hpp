#pragma once

#include <exception>
#include <string>

namespace cvocl::cli {

enum class ExitStatus {
  done = 0,
  io_failed = 1,
  wrong_usage = 2,
  device_unavailable = 3,
  wrong_pixels = 4,
  interrupted = 130,
};

/// Logs a failure in words for the user, and returns the status that its type stands for.
ExitStatus report_failure(const std::exception_ptr& failure);

/// The same for one file of several, with its name.
ExitStatus report_file_failure(const std::string& input, const std::exception_ptr& failure);

}  // namespace cvocl::cli
