// The library's free functions.

#include <algorithm>
#include <list>
#include <mutex>

#include "cvocl/cvocl.hpp"
#include "graph/chain.hpp"

namespace cvocl {
namespace {

constexpr std::size_t kMostChains = 32;

std::shared_ptr<const Chain> recent_chain(std::string_view text) {
  using Entry = std::pair<std::string, std::shared_ptr<const Chain>>;
  struct Recent {
    std::mutex mutex;
    /// The latest first.
    std::list<Entry> entries;
  };
  // Never destroyed, since a static's destructor or another thread may still call.
  static auto* const kRecent = new Recent;

  // It dies after the lock, since it waits for its queues.
  std::shared_ptr<const Chain> oldest;
  auto& [mutex, entries] = *kRecent;
  const std::scoped_lock lock(mutex);
  if (const auto found = std::ranges::find(entries, text, &Entry::first); found != entries.end()) {
    entries.splice(entries.begin(), entries, found);
  } else {
    entries.emplace_front(text, std::make_shared<const Chain>(text));
  }
  if (entries.size() > kMostChains) {
    oldest = std::move(entries.back().second);
    entries.pop_back();
  }
  return entries.front().second;
}

}  // namespace

Chain::Backend apply(cv::InputArray src, cv::OutputArray dst, std::string_view chain) {
  return recent_chain(chain)->apply(src, dst);
}

std::string escape(std::string_view text) {
  return escape_for_chain(text);
}

const char* version() noexcept {
  return CVOCL_VERSION;
}

}  // namespace cvocl
