// A set whose members are counted in and out. Readers see who is in it, never how many times, so only the first
// arrival and the last departure are changes.
#pragma once

#include <algorithm>
#include <ranges>
#include <vector>

#include "core/facet.hpp"

namespace ecache::kube {

template <class T>
class Bag {
 public:
  Direction add(const T& member, int times) {
    const auto entry = std::ranges::find(counts_, member, &std::pair<T, int>::first);
    if (entry == counts_.end()) {
      counts_.emplace_back(member, times);
      return kGrew;
    }
    entry->second += times;
    if (entry->second > 0) return kSame;
    counts_.erase(entry);
    return kShrank;
  }

  auto begin() const { return std::views::keys(counts_).begin(); }
  auto end() const { return std::views::keys(counts_).end(); }
  bool empty() const { return counts_.empty(); }
  bool operator==(const Bag&) const = default;

 private:
  std::vector<std::pair<T, int>> counts_;
};

}  // namespace ecache::kube
