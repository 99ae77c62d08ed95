// A set whose members are counted in and out. Readers see who is in it, never how many times, so only the first
// arrival and the last departure are changes.
#pragma once

#include <algorithm>
#include <vector>

#include "core/facet.hpp"

namespace ecache::kube {

template <class T>
class Bag {
 public:
  Direction add(const T& member, int times) {
    const auto index = std::ranges::find(members_, member) - members_.begin();
    if (index == std::ssize(members_)) {
      members_.push_back(member);
      counts_.push_back(times);
      return kGrew;
    }
    counts_[index] += times;
    if (counts_[index] > 0) return kSame;
    members_.erase(members_.begin() + index);
    counts_.erase(counts_.begin() + index);
    return kShrank;
  }

  auto begin() const { return members_.begin(); }
  auto end() const { return members_.end(); }
  bool empty() const { return members_.empty(); }
  bool operator==(const Bag&) const = default;

 private:
  std::vector<T> members_;
  std::vector<int> counts_;
};

}  // namespace ecache::kube
