#include "cli/terminal/activity_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace cvocl::cli {

ActivityBar::ActivityBar(const Options& options) : enabled_(!options.quiet && isatty(STDERR_FILENO) != 0) {}

void ActivityBar::show(std::string_view activity, double done) {
  constexpr int kWidth = 24;
  done = std::clamp(done, 0.0, 1.0);
  // Line wrapping is off meanwhile, since a line that wraps cannot be drawn over.
  const std::string line =
      fmt::format("\r\x1b[?7l[{:<{}}] {:3.0f}%  {}\x1b[K\x1b[?7h\r",
                  std::string(static_cast<int>(done * kWidth), '='), kWidth, 100 * done, activity);
  if (!enabled_ || line == shown_) return;
  std::fputs(line.c_str(), stderr);
  shown_ = line;
}

void ActivityBar::erase() {
  if (!shown_.empty()) std::fputs("\r\x1b[K", stderr);
  shown_.clear();
}

bench::Progress ActivityBar::part(std::size_t index, std::size_t count) {
  return [=, this](std::string_view activity, double done) { show(activity, (index + done) / count); };
}

}  // namespace cvocl::cli
