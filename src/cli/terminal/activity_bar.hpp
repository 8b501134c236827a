#pragma once

#include "bench/sampling.hpp"
#include "cli/options/options.hpp"

namespace cvocl::cli {

/// A bar on stderr, if that is a terminal, for work whose steps differ too much for a ProgressBar's rate.
class ActivityBar {
 public:
  explicit ActivityBar(const Options& options);
  ~ActivityBar() { erase(); }
  ActivityBar(const ActivityBar&) = delete;
  ActivityBar& operator=(const ActivityBar&) = delete;

  void show(std::string_view activity, double done);
  void erase();
  /// For the `index`-th of `count` equal parts of the work.
  bench::Progress part(std::size_t index = 0, std::size_t count = 1);

 private:
  bool enabled_;
  std::string shown_;
};

}  // namespace cvocl::cli
