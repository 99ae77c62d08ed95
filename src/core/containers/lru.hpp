// Items by hash, in the order in which they were last used, with the sum of their sizes.
#pragma once

#include <list>
#include <memory>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

namespace ecache::core {

// `Item` derives from Lru::Hook.
template <class Item>
class Lru {
 public:
  struct Hook {
    std::size_t hash = 0, bytes = 0;
    std::optional<typename std::list<std::shared_ptr<Item>>::iterator> place{};  // While it is in the list.
  };

  std::shared_ptr<Item> find(std::size_t hash, const auto& is_wanted) const {
    for (auto [at, end] = by_hash_.equal_range(hash); at != end; ++at) {
      if (is_wanted(*at->second)) return **at->second->place;
    }
    return nullptr;
  }

  void add(const std::shared_ptr<Item>& item) {
    item->place = by_use_.insert(by_use_.end(), item);
    by_hash_.emplace(item->hash, item.get());
  }

  // These two do nothing for an item that is not in the list.
  void touch(const Item& item) {
    if (item.place) by_use_.splice(by_use_.end(), by_use_, *item.place);
  }
  void resize(Item& item, std::size_t bytes) {
    if (item.place) bytes_ += bytes - std::exchange(item.bytes, bytes);
  }

  void evict_oldest() {
    Item& item = *by_use_.front();
    auto listed = by_hash_.equal_range(item.hash).first;
    while (listed->second != &item) ++listed;
    by_hash_.erase(listed);
    resize(item, 0);
    item.place.reset();
    by_use_.pop_front();
  }

  // Whether this hash was noted before, lately.
  bool note_seen(std::size_t hash) { return std::exchange(seen_[(hash >> 32U) % seen_.size()], hash) == hash; }
  std::size_t bytes() const { return bytes_; }

 private:
  std::list<std::shared_ptr<Item>> by_use_;
  std::unordered_multimap<std::size_t, Item*> by_hash_;
  std::vector<std::size_t> seen_ = std::vector<std::size_t>(4096, 1);
  std::size_t bytes_ = 0;
};

}  // namespace ecache::core
