#include "api/shelf.hpp"

#include <algorithm>
#include <cstdlib>
#include <list>
#include <mutex>
#include <utility>

namespace cvocl::api {
namespace {

/// Of one chain at one site: enough for the levels of a pyramid, while a stream of new sizes holds little.
constexpr int kMostOtherShapes = 7;
constexpr int kMostSetups = 256;
constexpr double kLargestMemoryShare = 0.25;

struct Item {
  Label label;
  double memory_share = 0;
  std::unique_ptr<Setup> setup;
};

struct Shelf {
  std::mutex mutex;
  /// The latest first.
  std::list<Item> items;
  std::list<Item> abandoned;
};

/// Never destroyed, since a static Chain may outlive any other static.
Shelf& shelf() {
  static auto* const kShelf = new Shelf;
  return *kShelf;
}

/// Asks about each item in order.
template <class Predicate>
void drop_if(Predicate unwanted) {
  // They die after the lock, since each waits for its queue.
  std::list<Item> dropped;
  const std::scoped_lock lock(shelf().mutex);
  std::list<Item>& items = shelf().items;
  for (auto next = items.begin(); next != items.end();) {
    const auto item = next++;
    if (unwanted(*item)) dropped.splice(dropped.end(), items, item);
  }
}

/// By the time that a static Chain is destroyed, a driver's own static and thread-local data may be gone.
/// Exit handlers run in reverse, so this one comes before the end of any Chain that is older than the driver.
void abandon_at_exit() {
  static std::once_flag once;
  std::call_once(once, [] {
    std::atexit([] {
      const std::scoped_lock lock(shelf().mutex);
      shelf().abandoned = std::exchange(shelf().items, {});
    });
  });
}

}  // namespace

std::unique_ptr<Setup> take_from_shelf(const Label& label) {
  const std::scoped_lock lock(shelf().mutex);
  std::list<Item>& items = shelf().items;
  const auto found = std::ranges::find(items, label, &Item::label);
  if (found == items.end()) return nullptr;
  std::unique_ptr<Setup> setup = std::move(found->setup);
  items.erase(found);
  return setup;
}

void put_on_shelf(const Label& label, std::unique_ptr<Setup> setup) {
  if (!label.site.on_cpu()) abandon_at_exit();
  {
    const std::scoped_lock lock(shelf().mutex);
    shelf().items.push_front({label, setup->memory_share(), std::move(setup)});
  }
  drop_if([&label, kept = 0, other_shapes = 0, share = 0.0](const Item& item) mutable {
    const bool other_shape =
        item.label.owner == label.owner && item.label.site == label.site && item.label.shape != label.shape;
    if (other_shape && ++other_shapes > kMostOtherShapes) return true;
    // The latest stays, however large it is.
    const double with_this = kept == 0 ? 0 : share + item.memory_share;
    if (kept == kMostSetups || with_this > kLargestMemoryShare) return true;
    share = with_this;
    ++kept;
    return false;
  });
}

void clear_shelf_of(const void* owner) {
  drop_if([owner](const Item& item) { return item.label.owner == owner; });
}

}  // namespace cvocl::api
