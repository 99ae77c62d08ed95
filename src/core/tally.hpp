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

// One term's counts, summed over its topology. Where each node is a domain of its own, the counts are the sums.
template <class State, class Kind>
class Sums {
  using Counts = Results<State, Kind>;
  using Domains = Partition<State, typename Kind::Topology>;
  using Count = typename Counts::Value;
  static constexpr std::size_t kFew = 8;  // Up to here, a vector pass for each domain beats a look-up for each node.

 public:
  Sums(const auto& term, auto& tables)
      : counts_(&tables.template need<Counts>(term.tally)), partition_(&tables.template need<Domains>(term.topology)) {}

  static Reads reads(const auto& term) {
    Reads reads = Counts::reads(term.tally);
    reads.push_back({State::reads(ReadsOf<&Kind::Topology::domain>{})});
    return reads;
  }

  // Whether the node adds the same to the same domain in both states.
  static bool same(const auto& term, Slot node, const State& one, const State& other) {
    const auto share = [&](const State& state) {
      return std::tuple(
          state.present(node), Kind::count(term.tally, state.template view<ViewOf<&Kind::count>>(node)),
          Kind::Topology::domain(term.topology, state.template view<ViewOf<&Kind::Topology::domain>>(node)));
    };
    return share(one) == share(other);
  }

  // Returns whether the sum of a domain that several nodes may share has moved (INV-DOMAIN).
  bool add_up(Revision since) {
    if (since != kNever && std::max(counts_->changed(), partition_->widened()) <= since) return false;
    const std::vector<Count> before = std::exchange(sums_, {});
    if (partition_->each_alone()) return !before.empty();
    sums_.assign(partition_->limit(), kNotCounted);
    if (sums_.size() > kFew) {
      each_node([&](std::size_t /*b*/, std::size_t /*i*/, std::uint32_t domain, Count count) {
        if (count != kNotCounted) sums_[domain] = std::max<Count>(sums_[domain], 0) + count;
      });
    }
    for (std::uint32_t wanted = 1; sums_.size() <= kFew && wanted < sums_.size(); ++wanted) {
      Count sum = 0, most = kNotCounted;
      each_node([&](std::size_t /*b*/, std::size_t /*i*/, std::uint32_t domain, Count count) {
        const Count share = count | -Count{domain != wanted};  // kNotCounted, unless it is in the domain.
        sum += std::max<Count>(share, 0);
        most = std::max(most, share);
      });
      sums_[wanted] = most == kNotCounted ? kNotCounted : sum;
    }
    sums_[Domains::kNone] = kNotCounted;
    return sums_ != before;
  }

  void each_place(std::size_t b, const auto& visit) const {
    const Block<Count>& counts = counts_->block(b);
    const Block<std::uint32_t>& domains = partition_->domains()[b];
    Block<Count> sums = counts;
    if (sums_.size() > kFew) {
      for (std::size_t i = 0; i < kBlock; ++i) sums[i] = sums_[domains[i]];
    }
    for (std::uint32_t domain = 1; sums_.size() <= kFew && domain < sums_.size(); ++domain) {
      const Count sum = sums_[domain];
      for (std::size_t i = 0; i < kBlock; ++i) sums[i] = domains[i] == domain ? sum : sums[i];
    }
    const Block<std::uint8_t>& labelled = partition_->labelled(b);
    for (std::size_t i = 0; i < kBlock; ++i) {
      visit(i, Place<Count>{labelled[i] != 0, counts[i] != kNotCounted, std::max<Count>(sums[i], 0)});
    }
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
      each_node([&](std::size_t b, std::size_t i, std::uint32_t domain, Count count) {
        found += nodes[b][i] & (domain != Domains::kNone) & (count != kNotCounted);
      });
      return found;
    }
    std::vector<Count> unseen = sums_;
    for (Slot node = 0, all = domains(); node < nodes.size() * kBlock && std::cmp_less(found, all); ++node) {
      if (nodes(node) == 0 || counts_->block(node / kBlock)[node % kBlock] == kNotCounted) continue;
      found += std::exchange(unseen[partition_->domains()(node)], kNotCounted) != kNotCounted ? 1 : 0;
    }
    return found;
  }

 private:
  void each_node(const auto& visit) const {
    const PerNode<std::uint32_t>& domains = partition_->domains();
    for (std::size_t b = 0; b < domains.size(); ++b) {
      const Block<Count>& counts = counts_->block(b);
      for (std::size_t i = 0; i < kBlock; ++i) visit(b, i, domains[b][i], counts[i]);
    }
  }

  auto fold(auto result, const auto& with) const {
    for (const Count sum : sums_) result = with(result, sum);
    if (!sums_.empty()) return result;
    each_node([&](std::size_t /*b*/, std::size_t /*i*/, std::uint32_t domain, Count count) {
      result = with(result, count | -Count{domain == Domains::kNone});
    });
    return result;
  }

  const Counts* counts_;
  const Domains* partition_;
  std::vector<Count> sums_;  // By domain; kNotCounted for one with no counted node. Empty where each node is alone.
};

}  // namespace ecache
