// A number for each node or domain, most of them 0. A port may use a map.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/containers/block.hpp"

namespace ecache::core {

class Sparse {
 public:
  struct Entry {
    std::uint32_t at;
    std::int64_t value;  // Never 0.

    bool operator==(const Entry&) const = default;
  };
  using Position = std::vector<Entry>::const_iterator;

  // The first entry at this place or after it. It halves without a branch, which would be mispredicted every other
  // time.
  Position from(std::uint32_t at) const {
    auto first = begin();
    for (std::size_t left = size(); left > 0; left /= 2) first += first[left / 2].at < at ? left - left / 2 : 0;
    return first;
  }

  std::int64_t operator[](std::uint32_t at) const {
    const auto found = from(at);
    return found != end() && found->at == at ? found->value : 0;
  }

  void add(std::uint32_t at, std::int64_t amount) {
    auto entry = entries_.begin() + (from(at) - begin());
    if (entry == end() || entry->at != at) entry = entries_.insert(entry, {at, 0});
    entry->value += amount;
    if (entry->value == 0) entries_.erase(entry);
  }

  template <class T>
  Block<T> block(std::size_t b) const {
    Block<T> values{};
    for (auto entry = from(b * kBlock); entry != end() && entry->at / kBlock == b; ++entry)
      values[entry->at % kBlock] = entry->value;
    return values;
  }

  template <class T>
  std::vector<T> dense(std::size_t limit) const {
    std::vector<T> values(limit);
    for (const Entry& entry : entries_) values[entry.at] = entry.value;
    return values;
  }

  bool empty() const { return entries_.empty(); }
  Position begin() const { return entries_.begin(); }
  Position end() const { return entries_.end(); }
  std::size_t size() const { return entries_.size(); }
  std::size_t bytes() const { return entries_.capacity() * sizeof(Entry); }
  bool operator==(const Sparse&) const = default;

 private:
  std::vector<Entry> entries_;  // In the order of `at`.
};

// The places at which any of them is not 0, in rising order.
inline std::vector<std::uint32_t> union_of(const std::vector<const Sparse*>& sets) {
  std::vector<std::uint32_t> places;
  for (const Sparse* set : sets) {
    for (const Sparse::Entry& entry : *set) places.push_back(entry.at);
  }
  if (sets.size() > 1) sort_unique(places);
  return places;
}

}  // namespace ecache::core
