// Some rules judge a node by what is on other nodes: "no two of these pods in one zone". A tally carries that effect.
// It counts something on each node, and sums the counts over each domain of a topology, such as each zone.
// So a binding changes one count and one sum, and no rule ever needs to say "invalidate everything" (INV-DOMAIN).
//
// Invariant: each domain's sum is that of the counts of its nodes that are present and eligible.
#pragma once

#include <string>
#include <vector>

#include "core/containers/domains.hpp"

namespace ecache::core {

// Its value for a node is the sum over that node's domain.
class Tally : public Table {
 public:
  const Domains* domains = nullptr;  // A table with the number of each node's domain, or 0 if it is in none.
  const Results<std::uint8_t>* ineligible = nullptr;  // The nodes that it refuses are not counted.

  // By the number of the domain. If each node is alone in its domain, as with host names, by node.
  Sparse sums;
  int eligible_domains = 0;

  using Table::Table;
  std::size_t bytes() const override { return bytes_of(counts_, sums); }

 private:
  virtual std::int64_t count(const State& state, Slot node) const = 0;
  // Sets of nodes outside which every count is 0. None, if the tally has no index.
  virtual std::vector<const Sparse*> index(const State& state) const = 0;

  std::size_t redo(const State& state) override {
    // When nodes move between domains, or cease to be eligible, it is simplest to add everything up again.
    bool everywhere = has_changed(domains) || has_changed(ineligible);
    if (everywhere) {
      sums = {};
      for (const auto& [node, amount] : counts_) add_to_sum(node, amount);
      eligible_domains = domains->groups.count_among(state.present_nodes(), ineligible->values);
    }

    std::size_t evaluations = 0;
    for (const Slot node : nodes_to_count(state)) {
      const std::int64_t now = state.present(node) ? std::max<std::int64_t>(count(state, node), 0) : 0;
      const std::int64_t difference = now - counts_.get(node);
      evaluations += state.present(node) ? 1 : 0;
      if (difference == 0) continue;
      counts_.add(node, difference);
      add_to_sum(node, difference);
      stamps_.stamp(node / kBlock, state.revision);
      // A new sum is a new value for every node of the domain, in whichever block.
      everywhere = everywhere || !domains->groups.each_alone();
    }
    if (everywhere) stamps_.stamp_all(state.blocks(), state.revision);
    return evaluations;
  }

  // An index says where to look, so that the first pod of a class does not count every pod of the cluster (INV-INDEX).
  std::vector<Slot> nodes_to_count(const State& state) const {
    const std::vector<const Sparse*> sets = index(state);
    if (sets.empty()) return stale_nodes(state);
    if (revision_ == 0) return union_of(sets);
    std::vector<Slot> nodes = stale_nodes(state);
    std::erase_if(nodes, [&](Slot node) {
      return counts_.get(node) == 0 &&
             std::ranges::none_of(sets, [&](const Sparse* set) { return set->get(node) != 0; });
    });
    return nodes;
  }

  void add_to_sum(Slot node, std::int64_t amount) {
    const std::uint32_t domain = domains->groups.numbers(node);
    if (domain != 0 && ineligible->values(node) == 0) sums.add(domains->groups.each_alone() ? node : domain, amount);
  }

  Sparse counts_;  // By node.
};

}  // namespace ecache::core
