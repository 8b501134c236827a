#pragma once

#include <algorithm>
#include <exception>
#include <opencv2/core/utility.hpp>
#include <span>
#include <vector>

namespace cvocl {

/// Calls `work` with spans that together make up `items`, side by side if there are many. Whatever planning
/// spends on each file, it would otherwise spend with all cores but one idle. Throws the first span's
/// failure.
template <class Item, class Work>
void for_each_stretch(std::span<Item> items, const Work& work) {
  constexpr std::size_t kLength = 1024;
  std::vector<std::exception_ptr> failures((items.size() + kLength - 1) / kLength);
  cv::parallel_for_({0, static_cast<int>(failures.size())}, [&](const cv::Range& range) {
    for (int i = range.start; i < range.end; ++i) {
      try {
        work(items.subspan(i * kLength, std::min(kLength, items.size() - i * kLength)));
      } catch (...) {
        failures[i] = std::current_exception();
      }
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace cvocl
