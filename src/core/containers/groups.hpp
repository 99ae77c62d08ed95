// Puts nodes in named groups, and numbers the groups from 1. A port may keep each node's name for its group.
#pragma once

#include <optional>
#include <string_view>

#include "core/containers/ids.hpp"
#include "core/kernels/kernels.hpp"

namespace ecache::core {

class Groups {
 public:
  // A group's number is freed when its last node leaves (PROMISE-BOUNDED).
  void move(Slot node, std::optional<std::string_view> group) {
    std::uint32_t& number = at_growing(numbers, node / kBlock)[node % kBlock];
    resize(number, -1);
    number = group ? ids_.acquire(std::string(*group)) + 1 : 0;
    resize(number, +1);
  }

  bool each_alone() const { return ids_.size() == members_; }
  std::size_t limit() const { return ids_.limit() + 1; }                   // Every number is below this.
  std::size_t bytes() const { return bytes_of(numbers) + 100 * limit(); }  // A name in a hash table takes about that.

  // How many groups have a node that is in the set and is not `refused`.
  int count_among(const NodeSet& set, const NodeSet& refused) const {
    std::size_t count = 0;
    std::vector<std::uint8_t> seen(each_alone() ? 0 : limit());
    vectorised([&] {
      for (std::size_t b = 0; b < set.size() && count < ids_.size(); ++b) {
        Block<std::uint8_t> nodes = set[b];
        for (std::size_t i = 0; i < kBlock; ++i)
          nodes[i] &= (numbers[b][i] != 0 ? 1 : 0) & (refused[b][i] == 0 ? 1 : 0);
        count += each_alone() ? size_of(nodes) : mark_new(numbers[b], nodes, seen);
      }
    });
    return count;
  }

  PerNode<std::uint32_t> numbers;  // 0 for a node that is in no group.

 private:
  void resize(std::uint32_t number, int nodes) {
    if (number == 0) return;
    at_growing(sizes_, number) += nodes;
    members_ += nodes;
    if (sizes_[number] == 0) ids_.release(number - 1);
  }

  Ids ids_;
  std::vector<int> sizes_;   // By number: how many nodes.
  std::size_t members_ = 0;  // In all groups.
};

}  // namespace ecache::core
