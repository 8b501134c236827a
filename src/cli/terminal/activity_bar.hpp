#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "cli/terminal/status_line.hpp"
#include "tools/sampling.hpp"

namespace cvocl::cli {

/// A bar for work whose steps differ too much for a ProgressBar's rate.
class ActivityBar {
 public:
  explicit ActivityBar(bool wanted) : line_(wanted) {}

  void erase() { line_.erase(); }

  /// For the `index`-th of `count` equal parts of the work.
  tools::Progress part(std::size_t index = 0, std::size_t count = 1) {
    return [=, this](std::string_view activity, double done) {
      const double whole = std::clamp((index + done) / count, 0.0, 1.0);
      line_.show(fmt::format("{} {:3.0f}%  {}", gauge(whole, 24), 100 * whole, activity));
    };
  }

 private:
  StatusLine line_;
};

}  // namespace cvocl::cli
