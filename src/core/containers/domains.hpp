// Which domain each node is in, for one topology. All tallies over that topology share it.
// It numbers the domains from 1. A port may keep each node's name for its domain.
#pragma once

#include "core/containers/ids.hpp"
#include "core/rule.hpp"
#include "core/table.hpp"

namespace ecache::core {

// Of a tally's sums, what it takes to tell the least after one of them has changed.
struct Summary {
  int domains;                 // That have an eligible node.
  std::int64_t least, second;  // The two lowest sums among those. A sum that is lacking is the largest int.
};

class Domains : public Table {
 public:
  PerNode<std::uint32_t> numbers;  // 0 for a node that is in no domain.
  NodeSet members, labelled;       // The nodes that are in a domain, and those of them that have its label.

  using Table::Table;
  bool each_alone() const { return ids_.size() == member_count_; }
  std::size_t limit() const { return ids_.limit() + 1; }  // Every number is below this.
  // A name in a hash table takes about 100.
  std::size_t bytes() const override { return bytes_of(numbers, members, labelled) + 100 * limit(); }

  // How many domains have a node that is in the set and is not `refused`.
  int count_among(const NodeSet& set, const NodeSet& refused) const {
    std::size_t count = 0;
    std::vector<std::uint8_t> seen(each_alone() ? 0 : limit());
    vectorised([&] {
      for (std::size_t b = 0; b < set.size() && count < ids_.size(); ++b) {
        Block<std::uint8_t> nodes = members[b];
        for (std::size_t i = 0; i < kBlock; ++i) nodes[i] &= set[b][i] & (refused[b][i] == 0 ? 1 : 0);
        count += each_alone() ? size_of(nodes) : mark_new(numbers[b], nodes, seen, ids_.size() - count);
      }
    });
    return count;
  }

 private:
  virtual Domain domain_of(const State& state, Slot node) const = 0;

  void redo(const State& state) override {
    numbers.resize(state.blocks());
    members.resize(state.blocks());
    labelled.resize(state.blocks());
    for (const Slot node : stale_nodes(state)) {
      const Domain domain = state.present(node) ? domain_of(state, node) : Domain{};
      add_members(numbers(node), -1);
      numbers(node) = domain.name ? ids_.acquire(std::string(*domain.name)) + 1 : 0;
      add_members(numbers(node), +1);
      members(node) = domain.name ? 1 : 0;
      labelled(node) = domain.name && domain.labelled ? 1 : 0;
      stamp(node / kBlock, state);
    }
  }

  // A domain's number is freed when its last node leaves (PROMISE-BOUNDED).
  void add_members(std::uint32_t number, int nodes) {
    if (number == 0) return;
    at_growing(sizes_, number) += nodes;
    member_count_ += nodes;
    if (sizes_[number] == 0) ids_.release(number - 1);
  }

  Ids ids_;
  std::vector<int> sizes_;        // By number: how many nodes.
  std::size_t member_count_ = 0;  // In all domains.
};

}  // namespace ecache::core
