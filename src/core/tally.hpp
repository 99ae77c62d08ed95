// Tallies carry the effect of one node's pods on other nodes: a count per node, summed by topology domain. The counts
// are a table like any local rule's results. The sums follow from them, and are not evaluations.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "core/ids.hpp"
#include "core/table.hpp"

namespace ecache {

// Numbers the domains of one topology, for all the tallies over it.
template <class State, class Topology>
class Partition final : public Table<State> {
  using NodeView = ViewOf<&Topology::domain>;
  static_assert(NodeView::kOnlyNode, "a topology reads only the node");

 public:
  using Key = typename Topology::Key;
  static constexpr bool kVerdicts = false;
  static constexpr std::uint32_t kNone = 0;  // The domain of the nodes that are in none.

  explicit Partition(Key key) : Table<State>(State::reads(typename NodeView::Declaration{})), key_(std::move(key)) {}

  const Key& key() const { return key_; }
  const PerNode<std::uint32_t>& domains() const { return domains_; }
  const Block<std::uint8_t>& labelled(std::size_t b) const { return labelled_[b]; }
  std::size_t limit() const { return sizes_.size(); }
  bool each_alone() const { return ids_.size() == members_; }
  std::size_t bytes() const override { return sizeof(*this) + bytes_of(domains_, labelled_) + 100 * sizes_.size(); }

  std::size_t catch_up(const State& state, Revision since) override {
    domains_.resize(state.blocks());
    labelled_.resize(state.blocks());
    for (const Slot node : this->stale_nodes(state, since)) {
      const Domain domain =
          state.present(node) ? Topology::domain(key_, state.template view<NodeView>(node)) : Domain{};
      const std::uint32_t now = domain.name ? ids_.acquire(std::string(*domain.name)) + 1 : kNone;
      const std::uint32_t old = std::exchange(domains_(node), now);
      labelled_(node) = domain.name && domain.labelled ? 1 : 0;
      if (now == old) continue;
      sizes_.resize(ids_.limit() + 1);
      if (now != kNone) ++sizes_[now], ++members_;
      if (old != kNone) --sizes_[old], --members_;
      if (old != kNone && sizes_[old] == 0) ids_.release(old - 1);
      this->widen(state);
    }
    return 0;
  }

 private:
  Key key_;
  Ids ids_;
  PerNode<std::uint32_t> domains_;
  PerNode<std::uint8_t> labelled_;
  std::vector<std::uint32_t> sizes_{0};  // Nodes by domain.
  std::size_t members_ = 0;
};

// A tally's counts, summed over a topology. Where each node is a domain of its own, the counts are the sums.
template <class State, class Kind>
class Sums final : public Table<State> {
  using Topology = typename Kind::Topology;

 public:
  using Counts = Results<State, Kind>;
  using Domains = Partition<State, Topology>;
  using Count = typename Counts::Value;
  using Key = std::pair<const Counts*, const Domains*>;  // They catch up first, and outlive the sums.
  static constexpr bool kVerdicts = false;

  explicit Sums(Key key)
      : Table<State>(key.first->facets() | key.second->facets()),
        key_(key),
        counts_(*key.first),
        partition_(*key.second) {}

  static Reads reads(const auto& term) {
    Reads reads = Counts::reads(term.tally);
    reads.push_back({State::reads(ReadsOf<&Topology::domain>{})});
    return reads;
  }

  // Whether the node adds the same to the same domain in both states.
  static bool same(const auto& term, Slot node, const State& one, const State& other) {
    const auto share = [&](const State& state) {
      return std::tuple(state.present(node), Kind::count(term.tally, state.template view<ViewOf<&Kind::count>>(node)),
                        Topology::domain(term.topology, state.template view<ViewOf<&Topology::domain>>(node)));
    };
    return share(one) == share(other);
  }

  const Key& key() const { return key_; }
  std::size_t bytes() const override { return sizeof(*this) + bytes_of(added_, sums_); }

  // A sum that moves does so for every node of its domain (INV-DOMAIN).
  std::size_t catch_up(const State& state, Revision since) override {
    if (since == kNever || partition_.widened() > since) {
      since = kNever;
      sums_.assign(partition_.each_alone() ? 0 : partition_.limit(), {});
      added_.clear();
    }
    if (sums_.empty()) return 0;
    added_.resize(state.slots(), kNotCounted);
    for (const Slot node : this->stale_nodes(state, since, [&](const Change& c) { return counts_.follows(c); })) {
      const Count now = counts_.values()(node), old = std::exchange(added_[node], now);
      if (now == old || partition_.domains()(node) == Domains::kNone) continue;
      Sum& sum = sums_[partition_.domains()(node)];
      sum.count += std::max<Count>(now, 0) - std::max<Count>(old, 0);
      sum.nodes += (now != kNotCounted ? 1 : 0) - (old != kNotCounted ? 1 : 0);
      this->widen(state);
    }
    return 0;
  }

  void each_place(std::size_t b, const auto& visit) const {
    constexpr std::size_t kFew = 8;  // Up to here, a vector pass for each domain beats a look-up for each node.
    const Block<Count>& counts = counts_.values()[b];
    const Block<std::uint32_t>& domains = partition_.domains()[b];
    const Block<std::uint8_t>& labelled = partition_.labelled(b);
    Block<Count> sums;
    for (std::size_t i = 0; i < kBlock; ++i) sums[i] = std::max<Count>(counts[i], 0);
    if (sums_.size() > kFew) {
      for (std::size_t i = 0; i < kBlock; ++i) sums[i] = sums_[domains[i]].count;
    }
    for (std::uint32_t domain = 1; sums_.size() <= kFew && domain < sums_.size(); ++domain) {
      const Count sum = sums_[domain].count;
      for (std::size_t i = 0; i < kBlock; ++i) sums[i] = domains[i] == domain ? sum : sums[i];
    }
    for (std::size_t i = 0; i < kBlock; ++i)
      visit(i, Place<Count>{labelled[i] != 0, counts[i] != kNotCounted, sums[i]});
  }

  // These range over the domains that have a counted node.
  int domains() const {
    return fold(0, [](int domains, Count sum) { return domains + (sum != kNotCounted ? 1 : 0); });
  }
  Count most() const {
    return fold(Count{0}, [](Count most, Count sum) { return std::max(most, sum); });
  }
  Count least() const {  // kNotCounted is the greatest, once it is unsigned.
    using Unsigned = std::make_unsigned_t<Count>;
    return fold(~Unsigned{0}, [](Unsigned least, Unsigned sum) { return std::min(least, sum); });
  }

  // How many domains have a counted node among these.
  int domains_among(const PerNode<std::uint8_t>& nodes) const {
    int found = 0;
    if (sums_.empty()) {
      each_lone_sum(
          [&](std::size_t b, std::size_t i, Count sum) { found += nodes[b][i] & (sum != kNotCounted ? 1 : 0); });
      return found;
    }
    std::vector<Sum> unseen = sums_;
    for (Slot node = 0, all = domains(); node < added_.size() && std::cmp_less(found, all); ++node) {
      if (nodes(node) == 0 || added_[node] == kNotCounted) continue;
      found += std::exchange(unseen[partition_.domains()(node)].nodes, 0) > 0 ? 1 : 0;
    }
    return found;
  }

 private:
  struct Sum {
    Count count = 0;
    int nodes = 0;  // That are counted.
  };

  void each_lone_sum(const auto& visit) const {
    const PerNode<std::uint32_t>& domains = partition_.domains();
    const PerNode<Count>& counts = counts_.values();
    for (std::size_t b = 0; b < std::min(domains.size(), counts.size()); ++b) {
      for (std::size_t i = 0; i < kBlock; ++i) visit(b, i, counts[b][i] | -Count{domains[b][i] == Domains::kNone});
    }
  }

  auto fold(auto result, const auto& with) const {
    for (const Sum& sum : sums_) result = with(result, sum.nodes > 0 ? sum.count : kNotCounted);
    if (sums_.empty()) each_lone_sum([&](std::size_t, std::size_t, Count sum) { result = with(result, sum); });
    return result;
  }

  Key key_;
  const Counts& counts_;
  const Domains& partition_;
  std::vector<Count> added_;  // By node: its count, as it stands in the sums.
  std::vector<Sum> sums_;     // By domain. Empty where each node is alone.
};

}  // namespace ecache
