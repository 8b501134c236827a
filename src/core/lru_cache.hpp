#pragma once

#include <algorithm>
#include <list>
#include <mutex>
#include <optional>

namespace cvocl {

/// Keeps the items that were used last. Threads may share one. Items are made and destroyed outside its lock,
/// since either may wait for a device.
template <class Key, class Item>
class LruCache {
 public:
  explicit LruCache(std::size_t capacity) : capacity_(capacity) {}

  /// For an item that serves one caller at a time: removes it until it is put back.
  std::optional<Item> take(const Key& key) {
    const std::scoped_lock lock(mutex_);
    if (!bring_to_front(key)) return std::nullopt;
    std::optional<Item> item = std::move(entries_.front().item);
    entries_.pop_front();
    return item;
  }

  void put(Key key, Item item) {
    {
      const std::scoped_lock lock(mutex_);
      entries_.push_front({std::move(key), std::move(item)});
    }
    keep_latest(capacity_);
  }

  /// For an item that callers share: a copy of it, which `make` gives the first time.
  template <class Make, class KeyOrView = Key>
  Item share(const KeyOrView& key, const Make& make) {
    std::unique_lock lock(mutex_);
    if (bring_to_front(key)) return entries_.front().item;
    lock.unlock();
    const Item made = make();
    lock.lock();
    if (!bring_to_front(key)) entries_.push_front({Key(key), made});
    Item item = entries_.front().item;
    lock.unlock();
    keep_latest(capacity_);
    return item;
  }

  /// Asks `unwanted(key, item)` of each, from the latest to the oldest.
  template <class Predicate>
  void erase_if(Predicate unwanted) {
    std::list<Entry> dropped;
    const std::scoped_lock lock(mutex_);
    for (auto next = entries_.begin(); next != entries_.end();) {
      const auto entry = next++;
      if (unwanted(entry->key, entry->item)) dropped.splice(dropped.end(), entries_, entry);
    }
  }

  void keep_latest(std::size_t count) {
    erase_if([&count, seen = std::size_t{0}](const Key&, const Item&) mutable { return ++seen > count; });
  }

  [[nodiscard]] std::size_t capacity() const { return capacity_; }

 private:
  struct Entry {
    Key key;
    Item item;
  };

  template <class KeyOrView>
  bool bring_to_front(const KeyOrView& key) {
    const auto found = std::ranges::find(entries_, key, &Entry::key);
    if (found == entries_.end()) return false;
    entries_.splice(entries_.begin(), entries_, found);
    return true;
  }

  std::size_t capacity_;
  std::mutex mutex_;
  /// The latest first.
  std::list<Entry> entries_;
};

}  // namespace cvocl
