#include "cli/terminal/progress_bar.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace cvocl::cli {
namespace {

int terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string clock_time(double seconds) {
  const long whole = std::lround(seconds);
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

ProgressBar::ProgressBar(std::optional<std::size_t> total, std::string unit, bool wanted)
    : total_(total), unit_(std::move(unit)), line_(wanted) {
  if (line_.enabled()) draw();
}

void ProgressBar::advance() {
  ++done_;
  if (line_.enabled() && (!line_.is_shown() || done_ == 1 || since_drawn_.seconds() > 0.1)) draw();
}

void ProgressBar::draw() {
  const double rate = done_ / since_start_.seconds();
  std::string line = total_ ? fmt::format("{}/{}", done_, *total_) : std::to_string(done_);
  if (done_ > 0) line += fmt::format("  {:.1f} {}/s", rate, unit_);

  if (total_) {
    const std::size_t total = std::max({*total_, done_, std::size_t{1}});
    if (done_ > 0) line += fmt::format("  {} left", clock_time((total - done_) / rate));
    const int width = std::min(30, terminal_columns() - 49);
    if (width >= 5) line = gauge(1.0 * done_ / total, width) + " " + line;
  }
  line_.show(line);
  since_drawn_.lap();
}

}  // namespace cvocl::cli
