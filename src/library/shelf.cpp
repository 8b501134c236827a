#include "library/shelf.hpp"

#include <algorithm>
#include <cstdlib>
#include <list>
#include <mutex>

namespace cvocl::library {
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

/// Exit handlers run in reverse, so one that is set after a driver has run a kernel finds the driver alive,
/// which the destructor of a static Chain may not.
void empty_at_exit() {
  static std::once_flag once;
  std::call_once(once, [] { std::atexit([] { drop_if([](const Item&) { return true; }); }); });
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
  if (!label.site.on_cpu()) empty_at_exit();
  {
    const std::scoped_lock lock(shelf().mutex);
    shelf().items.push_front({label, setup->memory_share(), std::move(setup)});
  }
  drop_if([&label, count = 0, other_shapes = 0, share = 0.0](const Item& item) mutable {
    const bool same_chain = item.label.owner == label.owner;
    const bool same_shape = item.label.shape == label.shape;
    if (same_chain && !same_shape && item.label.site == label.site && ++other_shapes > kMostOtherShapes)
      return true;
    // What is in use now stays, however large it is and however many threads have one.
    if (!same_chain || !same_shape) {
      if (share + item.memory_share > kLargestMemoryShare) return true;
      share += item.memory_share;
    }
    return ++count > kMostSetups;
  });
}

void clear_shelf_of(const void* owner) {
  drop_if([owner](const Item& item) { return item.label.owner == owner; });
}

}  // namespace cvocl::library
