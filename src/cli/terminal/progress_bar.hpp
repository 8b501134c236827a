#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "cli/terminal/status_line.hpp"
#include "jobs/stopwatch.hpp"

namespace cvocl::cli {

/// One line on stderr with the rate and the time left, if stderr is a terminal. For one thread at a time.
class ProgressBar {
 public:
  /// With no total it only counts. `unit` is a plural, such as "images".
  ProgressBar(std::optional<std::size_t> total, std::string unit, bool wanted);

  void advance();
  /// Makes room for a message. The next advance() draws it again.
  void erase() { line_.erase(); }

 private:
  void draw();

  std::optional<std::size_t> total_;
  std::string unit_;
  StatusLine line_;
  std::size_t done_ = 0;
  Stopwatch since_start_;
  Stopwatch since_drawn_;
};

}  // namespace cvocl::cli
