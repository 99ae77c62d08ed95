// Tallies carry the effect of one node's pods on other nodes: a count per node, summed by topology domain.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "core/ids.hpp"
#include "core/table.hpp"

namespace ecache {

// Numbers the domains of one topology, for all the tallies over it. A node keeps its number while it stays put.
template <class State, class Topology>
class Partition final : public Table<State> {
  using NodeView = ViewOf<&Topology::domain>;
  static_assert(NodeView::kOnlyNode, "a topology reads only the node");

 public:
  using Key = typename Topology::Key;
  static constexpr bool kVerdicts = false;
  static constexpr std::uint32_t kAbsent = 0;

  explicit Partition(Key key) : Table<State>(State::reads(typename NodeView::Declaration{})), key_(std::move(key)) {}

  const Key& key() const { return key_; }
  const PerNode<std::uint32_t>& domains() const { return domains_; }
  const Block<std::uint8_t>& labelled(std::size_t b) const { return labelled_[b]; }
  const std::vector<std::uint32_t>& sizes() const { return sizes_; }
  std::size_t in_use() const { return ids_.size(); }
  std::size_t bytes() const override { return sizeof(*this) + bytes_of(domains_, labelled_) + 100 * sizes_.size(); }

  std::size_t catch_up(const State& state, Revision since) override {
    domains_.resize(state.blocks());
    labelled_.resize(state.blocks());
    for (const Slot node : this->stale_nodes(state, since)) {
      const std::uint32_t old = std::exchange(domains_(node), kAbsent);
      if (state.present(node)) {
        const Domain domain = Topology::domain(key_, state.template view<NodeView>(node));
        domains_(node) = ids_.acquire(std::string(domain.name)) + 1;
        labelled_(node) = domain.labelled ? 1 : 0;
        sizes_.resize(ids_.limit() + 1);
        ++sizes_[domains_(node)];
      }
      if (old != kAbsent && --sizes_[old] == 0) ids_.release(old - 1);
    }
    return 0;
  }

 private:
  Key key_;
  Ids ids_;
  PerNode<std::uint32_t> domains_;
  PerNode<std::uint8_t> labelled_;
  std::vector<std::uint32_t> sizes_{0};  // Nodes by domain.
};

template <class State, class Kind>
class Tally final : public Table<State> {
  using Topology = typename Kind::Topology;
  using NodeView = ViewOf<&Kind::count>;
  static_assert(NodeView::kOnlyNode, "a tally reads only the node");
  static constexpr Mask kFacets = State::reads(List<Present>{}) | State::reads(ReadsOf<&Kind::count>{}) |
                                  State::reads(ReadsOf<&Topology::domain>{});

 public:
  using Key = typename Kind::Key;
  using Count = typename std::invoke_result_t<decltype(&Kind::count), Key, NodeView>::value_type;
  using Domains = Partition<State, Topology>;
  static constexpr bool kVerdicts = false;

  // The partition catches up first, and outlives the tally.
  Tally(Key key, const Domains& partition)
      : Table<State>(kFacets), key_(std::move(key)), reads_(reads(key_)), partition_(partition) {}

  // Of a topical facet, only the topics that this tally names, if it names any (INV-TOPIC).
  static Reads reads(const Key& key) {
    Reads reads;
    if constexpr (requires { Kind::topics(key); }) {
      for (const Topic topic : Kind::topics(key)) reads.push_back({kFacets & State::topical(), topic});
    }
    reads.push_back({reads.empty() ? kFacets : kFacets & ~State::topical()});
    return reads;
  }

  // Whether the node adds the same to the same domain in both states.
  static bool same(const Key& key, Slot node, const State& one, const State& other) {
    const auto share = [&](const State& state) {
      return std::tuple(state.present(node), Kind::count(key, state.template view<NodeView>(node)),
                        Topology::domain(key.topology, state.template view<ViewOf<&Topology::domain>>(node)));
    };
    return share(one) == share(other);
  }

  const Key& key() const { return key_; }
  Count total() const { return total_; }
  int domains() const { return domains_; }

  // The smallest sum among the domains that have a counted node.
  Count least() const {
    Count least = std::numeric_limits<Count>::max();
    for (const Sum& sum : sums_) least = std::min(least, sum.nodes > 0 ? sum.count : least);
    return least;
  }

  // How many domains have a counted node among these.
  int domains_among(const PerNode<std::uint8_t>& nodes, std::size_t present) const {
    int found = 0;
    if (partition_.in_use() == present) {  // Each node is a domain.
      vectorised([&] {
        int count = 0;
        for (std::size_t b = 0; b < nodes.size(); ++b) {
          for (std::size_t i = 0; i < kBlock; ++i) count += nodes[b][i] & counted_[b][i];
        }
        found = count;
      });
      return found;
    }
    std::vector<bool> seen(sums_.size());
    for (Slot node = 0; node < nodes.size() * kBlock && found < domains_; ++node) {
      if ((nodes(node) & counted_(node)) == 0 || seen[partition_.domains()(node)]) continue;
      seen[partition_.domains()(node)] = true;
      ++found;
    }
    return found;
  }

  void each_place(std::size_t b, const auto& visit) const {
    const auto &labelled = partition_.labelled(b), &counted = counted_[b];
    const Block<Count>& sums = sum_at_[b];
    for (std::size_t i = 0; i < kBlock; ++i) visit(i, Place<Count>{labelled[i] != 0, counted[i] != 0, sums[i]});
  }

  std::size_t bytes() const override { return sizeof(*this) + bytes_of(shares_, counted_, sum_at_, sums_); }

  std::size_t catch_up(const State& state, Revision since) override {
    shares_.resize(state.blocks());
    counted_.resize(state.blocks());
    sum_at_.resize(state.blocks());
    sums_.resize(partition_.sizes().size());
    std::vector<std::uint32_t> moved;  // Domains whose sum changed for nodes other than the one recounted.
    std::size_t evaluations = 0;
    for (const Slot node : this->stale_nodes(state, since, [&](const Change& c) { return hit(reads_, c); })) {
      const bool present = state.present(node);
      evaluations += present ? 1 : 0;
      const auto count = present ? Kind::count(key_, state.template view<NodeView>(node)) : std::nullopt;
      const Share old = shares_(node), now{partition_.domains()(node), count.value_or(0)};
      if (counted_(node) != 0) add(old, -1);
      if (count) add(now, +1);
      shares_(node) = now;
      counted_(node) = count ? 1 : 0;
      sum_at_(node) = sums_[now.domain].count;
      const bool stayed = old.domain == now.domain;
      if (!stayed && old.count != 0 && partition_.sizes()[old.domain] > 0) moved.push_back(old.domain);
      if (now.count != (stayed ? old.count : 0) && partition_.sizes()[now.domain] > 1) moved.push_back(now.domain);
    }
    if (!moved.empty()) {
      spread(moved);
      this->widen(state);
    }
    return evaluations;
  }

 private:
  struct Share {
    std::uint32_t domain;
    Count count;
  };
  struct Sum {
    Count count;
    int nodes;
  };

  void add(const Share& share, int sign) {
    Sum& sum = sums_[share.domain];
    domains_ -= sum.nodes > 0 ? 1 : 0;
    sum = {sum.count + sign * share.count, sum.nodes + sign};
    domains_ += sum.nodes > 0 ? 1 : 0;
    total_ += sign * share.count;
  }

  // Tells every node of these domains its new sum (INV-DOMAIN). A vector pass for each beats one look-up a node.
  void spread(const std::vector<std::uint32_t>& moved) {
    const PerNode<std::uint32_t>& domains = partition_.domains();
    if (moved.size() > 8) {
      for (Slot node = 0; node < domains.size() * kBlock; ++node) sum_at_(node) = sums_[domains(node)].count;
      return;
    }
    vectorised([&] {
      for (const std::uint32_t domain : moved) {
        const Count sum = sums_[domain].count;
        for (std::size_t b = 0; b < domains.size(); ++b) {
          for (std::size_t i = 0; i < kBlock; ++i) sum_at_[b][i] = domains[b][i] == domain ? sum : sum_at_[b][i];
        }
      }
    });
  }

  Key key_;
  Reads reads_;
  const Domains& partition_;
  PerNode<Share> shares_;
  PerNode<std::uint8_t> counted_;
  PerNode<Count> sum_at_;
  std::vector<Sum> sums_;  // By domain.
  Count total_ = 0;
  int domains_ = 0;
};

}  // namespace ecache
