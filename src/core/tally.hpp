// Tallies carry the effect of one node's pods on other nodes: a count per node, summed by topology domain.
//
// The counts are a table like any local rule's results. Nodes with the same counts in the same domains look alike to a
// rule, and there are seldom more than a few such groups, so sums are kept and rules are asked a group at a time.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/ids.hpp"
#include "core/partition.hpp"

namespace ecache {

template <class State, class Kind>
class Tally final : public Table<State> {
 public:
  using Counts = Results<State, Kind>;
  using Domains = Partition<State, typename Kind::Topology>;
  using Count = typename Counts::Value;
  using Key = std::vector<std::pair<const Counts*, const Domains*>>;  // By term. They catch up first, and outlive it.
  static constexpr bool kVerdicts = false;

  explicit Tally(Key terms) : Table<State>(0), terms_(std::move(terms)), alone_(terms_.size()), shares_(terms_.size()) {
    for (const auto& [counts, domains] : terms_) {
      this->follow(*counts);
      this->follow(*domains);
    }
  }

  const Key& key() const { return terms_; }
  std::size_t bytes() const override { return sizeof(*this) + bytes_of(group_, low_, shares_, sums_) + 100 * groups(); }

  std::size_t groups() const { return sizes_.size(); }
  std::span<const int> sizes() const { return sizes_; }  // Nodes by group. An unused number has none.

  Place<Count> place(std::size_t group, std::size_t term) const {
    const Share& share = shares_[group * terms_.size() + term];
    return {share.labelled != 0, share.count != kNotCounted, sums_[group * terms_.size() + term]};
  }

  // Visits the sum of each domain that has a counted node among `nodes`, which are given by group, and how many domains
  // that visit stands for.
  void each_domain(std::size_t term, std::span<const int> nodes, const auto& visit) const {
    std::vector<bool> seen(alone_[term] ? 0 : terms_[term].second->limit());
    for (std::size_t group = 0; group < groups(); ++group) {
      const Share& share = shares_[group * terms_.size() + term];
      if (nodes[group] == 0 || share.count == kNotCounted || share.domain == Domains::kNone) continue;
      if (!alone_[term] && seen[share.domain]) continue;
      if (!alone_[term]) seen[share.domain] = true;
      visit(place(group, term).sum, alone_[term] ? nodes[group] : 1);
    }
  }

  // How many of these nodes each group has.
  void count_by_group(const PerNode<std::uint8_t>& nodes, std::vector<int>& counts) const {
    counts.assign(groups(), 0);
    if (groups() > kFew) {
      for (Slot node = 0; node < nodes.size() * kBlock; ++node) counts[group_(node)] += nodes(node);
      return;
    }
    for (std::uint8_t group = 1; std::cmp_less(group, groups()); ++group) {
      for (std::size_t b = 0; b < nodes.size() && sizes_[group] > 0; ++b) {
        std::uint8_t count = 0;
        for (std::size_t i = 0; i < kBlock; ++i) count += nodes[b][i] & (low_[b][i] == group ? 1 : 0);
        counts[group] += count;
      }
    }
  }

  // Gives each present node of a block the value of its group.
  template <class T>
  Block<T> expand(std::size_t b, const std::vector<T>& values) const {
    Block<T> block;
    if (groups() > kFew) {
      for (std::size_t i = 0; i < kBlock; ++i) block[i] = values[group_[b][i]];
      return block;
    }
    block.fill(values.back());
    for (std::uint8_t group = 1; std::cmp_less(group, groups()); ++group) {
      const T value = values[group];
      if (value == values.back() || sizes_[group] == 0) continue;
      for (std::size_t i = 0; i < kBlock; ++i) block[i] = low_[b][i] == group ? value : block[i];
    }
    return block;
  }

  std::size_t catch_up(const State& state, Revision since) override {
    group_.resize(state.blocks());
    low_.resize(state.blocks());
    for (std::size_t t = 0; t < terms_.size(); ++t) {
      if (alone_[t] == terms_[t].second->each_alone()) continue;
      alone_[t].flip();
      since = kNever;
      this->widen(state);
    }
    const std::vector<Slot>& stale = this->stale_nodes(state, since);
    std::vector<Share> shares(terms_.size());
    for (const Slot node : stale) {
      const std::uint32_t now = state.present(node) ? group_of(node, shares) : kAbsent;
      const std::uint32_t old = std::exchange(group_(node), now);
      low_(node) = now;
      if (now != kAbsent) ++sizes_[now];
      if (old != kAbsent && --sizes_[old] == 0) ids_.release(old - 1);
    }
    if (!stale.empty()) add_up();
    return 0;
  }

 private:
  static constexpr std::uint32_t kAbsent = 0;
  static constexpr std::size_t kFew = 24;  // Up to here, a vector pass for each group beats a look-up for each node.
  static_assert(kBlock < 256, "count_by_group counts a block in a byte");

  // What one term sees of one node. Where each node is a domain of its own, it does not matter which.
  struct Share {
    Count count;
    std::uint32_t domain, labelled;

    bool operator==(const Share&) const = default;
  };
  static_assert(std::has_unique_object_representations_v<Share>, "a count has 32 or 64 bits");

  std::uint32_t group_of(Slot node, std::vector<Share>& shares) {
    std::size_t hash = 0;
    for (std::size_t t = 0; t < terms_.size(); ++t) {
      const auto& [counts, domains] = terms_[t];
      const std::uint32_t domain = domains->domain(node);
      shares[t] = {counts->values()(node), alone_[t] ? std::min(domain, 1U) : domain, domains->labelled(node)};
      hash = 11 * hash + 5 * static_cast<std::size_t>(shares[t].count) + shares[t].domain;
    }
    std::uint32_t& group = guesses_[hash % guesses_.size()];
    const auto stored = [&] { return shares_.begin() + group * terms_.size(); };
    if (sizes_[group] > 0 && std::equal(shares.begin(), shares.end(), stored())) return group;
    group = ids_.acquire({reinterpret_cast<const char*>(shares.data()), bytes_of(shares)}) + 1;
    sizes_.resize(ids_.limit() + 1);
    shares_.resize(groups() * terms_.size());
    std::ranges::copy(shares, stored());
    return group;
  }

  // Every node of a domain sees its new sum, and that is no evaluation (INV-DOMAIN).
  void add_up() {
    sums_.resize(shares_.size());
    for (std::size_t t = 0; t < terms_.size(); ++t) {
      std::vector<Count> by_domain(alone_[t] ? 0 : terms_[t].second->limit());
      const auto each_group = [&](const auto& visit) {
        for (std::size_t group = 0, at = t; group < groups(); ++group, at += terms_.size()) {
          if (sizes_[group] > 0)
            visit(sizes_[group], shares_[at].domain, std::max<Count>(shares_[at].count, 0), sums_[at]);
        }
      };
      each_group([&](int nodes, std::uint32_t domain, Count count, Count& /*sum*/) {
        if (!alone_[t]) by_domain[domain] += nodes * count;
      });
      each_group([&](int /*nodes*/, std::uint32_t domain, Count count, Count& sum) {
        sum = alone_[t] ? count : by_domain[domain];
      });
    }
  }

  Key terms_;
  std::vector<bool> alone_;  // By term.
  PerNode<std::uint32_t> group_;
  PerNode<std::uint8_t> low_;  // The group's low byte, for the vector passes.
  Ids ids_;
  std::array<std::uint32_t, 64> guesses_{};  // Spares most look-ups in ids_.
  std::vector<int> sizes_{0};
  std::vector<Share> shares_;  // By group, then term,
  std::vector<Count> sums_;    // and likewise.
};

}  // namespace ecache
