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
  // `ineligible` refuses the nodes that are not to be counted.
  Tally(Reads reads, const Domains& its_domains, const Results<std::uint8_t>& its_ineligible)
      : Table(std::move(reads)), domains(add_input(its_domains)), ineligible(add_input(its_ineligible)) {}

  std::size_t bytes() const override { return bytes_of(counts, sums); }

  const Domains& domains;
  const Results<std::uint8_t>& ineligible;
  Sparse counts;  // By node.
  Sparse sums;    // By the number of the domain. If each node is alone in its domain, as with host names, by node.

 private:
  // The count on each of the nodes.
  virtual std::vector<std::int64_t> count(const State& state, const std::vector<Slot>& nodes) const = 0;
  // The nodes that have this topic. None, if the tally has no index.
  virtual const Sparse* indexed(const State& state, Topic topic) const = 0;

  void redo(const State& state) override {
    // When nodes move between domains, or cease to be eligible, it is simplest to add everything up again.
    bool everywhere = has_changed(domains) || has_changed(ineligible);
    if (everywhere) {
      sums = {};
      for (const auto& [node, amount] : counts) add_to_sum(node, amount);
    }

    const std::vector<Slot> nodes = nodes_to_count(state);
    const std::vector<std::int64_t> now = count(state, nodes);
    evaluations_ = std::ranges::count_if(nodes, [&](Slot node) { return state.present(node); });
    for (std::size_t n = 0; n < nodes.size(); ++n) {
      const Slot node = nodes[n];
      const std::int64_t difference = now[n] - counts.get(node);
      if (difference == 0) continue;
      counts.add(node, difference);
      add_to_sum(node, difference);
      stamp(node / kBlock, state);
      // A new sum is a new value for every node of the domain, in whichever block.
      everywhere = everywhere || !domains.each_alone();
    }
    if (everywhere && revision_ != 0) stamps_.stamp_all(state.blocks(), state.revision);
  }

  // An index says where to look, so that the first pod of a class does not count every pod of the cluster (INV-INDEX).
  std::vector<Slot> nodes_to_count(const State& state) const {
    std::vector<const Sparse*> sets;
    for (const Read& read : reads_) {
      if (read.topic != kAnyTopic) sets.push_back(indexed(state, read.topic));
    }
    const bool has_no_index = sets.empty() || sets[0] == nullptr;
    if (has_no_index) return stale_nodes(state);
    if (revision_ == 0) return union_of(sets);
    sets.push_back(&counts);  // A node that has left the index must be counted once more.
    return stale_among(sets, state);
  }

  // The nodes of these sets on which a facet that the count reads has changed.
  std::vector<Slot> stale_among(const std::vector<const Sparse*>& sets, const State& state) const {
    std::vector<Slot> nodes;
    for (const Read& read : reads_) {
      // To join or leave changes no count. An absent node is in no domain, and so adds to no sum.
      if (read.facet == read_of<Present>().facet) continue;
      state.stamps(read).each_newer(revision_, [&](std::size_t b) {
        const Stamps& cells = state.cell_stamps(read, b);
        for (const Sparse* set : sets) {
          for (const auto& [node, amount] : set->in_block(b)) {
            if (cells.of(node % kBlock) > revision_) nodes.push_back(node);
          }
        }
      });
    }
    sort_unique(nodes);
    return nodes;
  }

  void add_to_sum(Slot node, std::int64_t amount) {
    const std::uint32_t domain = domains.numbers(node);
    if (domain != 0 && ineligible.values(node) == 0) sums.add(domains.each_alone() ? node : domain, amount);
  }
};

}  // namespace ecache::core
