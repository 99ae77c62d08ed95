// To a tally rule, most nodes look alike: three zones, and a count of 0 or 1 on each host, make six looks. A new sum
// for a zone makes every block stale, but it changes no node's look. So the rule is asked once for each look, and often
// says what it said before. A port may ask about each node, as the core does when there are too many looks.
//
// Invariant: two nodes have the same look only if every tally shows them the same Place.
#pragma once

#include <utility>
#include <vector>

#include "core/ranking.hpp"

namespace ecache::core {

class Looks {
 public:
  // Of the feasible nodes, if those are given, or else of all.
  Looks(const std::vector<const Tally*>& tallies, const Feasible* feasible) : tallies_(tallies), feasible_(feasible) {}

  // Brings each node's look up to date. Returns whether the looks are of use: few, and not those of hosts alone.
  // Once they are not, it tries again only when nodes have moved between domains.
  bool update(const State& state) {
    const Revision since = std::exchange(revision_, state.revision);
    const auto nodes_have_moved = [&](const Tally* tally) {
      return tally->domains.stamps().latest() > since || tally->ineligible.stamps().latest() > since;
    };
    const bool anew = since == 0 || std::ranges::any_of(tallies_, nodes_have_moved);
    if (!anew && !of_use_) return false;

    NewerBlocks stale(since, state.blocks());
    if (feasible_ != nullptr) stale.add(feasible_->stamps());
    for (const Tally* tally : tallies_) {
      if (tally->domains.each_alone()) stale.add(tally->stamps());
    }
    redone_ = stale.list();
    // There may seem to be too many only because those that no node has any more are still listed.
    if (anew || !find_looks()) of_use_ = start_again(state);
    return of_use_;
  }

  std::size_t size() const { return codes_.size(); }
  std::size_t bytes() const { return bytes_of(numbers_, in_block_, redone_); }

  // A bit for each look that some node has.
  std::uint32_t in_use() const { return std::accumulate(in_block_.begin(), in_block_.end(), 0U, std::bit_or()); }

  // What one of the tallies shows the nodes of a look.
  template <class Count>
  Place<Count> place(std::size_t t, std::size_t look) const {
    const std::uint32_t own = (codes_[look] >> (t * bits())) % (1U << bits());
    const std::uint32_t digit = own / kFlags;
    const Count sum = tallies_[t]->domains.each_alone() ? digit : tallies_[t]->sums.get(digit);
    return {(own & kLabelled) != 0, (own & kIneligible) == 0, sum};
  }

  // Gives each node its look's value, and any other 0.
  template <class T>
  void store(std::vector<std::int64_t> by_look, Combined<T>& table, const State& state) {
    if (by_look != values_) redone_ = numbers_below(state.blocks());
    values_ = std::move(by_look);
    vectorised([&] {
      for (const std::size_t b : redone_) {
        const Block<std::uint8_t> numbers = numbers_[b];
        Block<T> values{};
        each_bit(in_block_[b], 0, [&](std::size_t look) { set_where<T>(numbers, look + 1, values_[look], values); });
        table.store(b, values, state);
      }
    });
  }

 private:
  static constexpr std::uint32_t kMostLooks = 32, kMostTallies = 4, kLabelled = 1, kIneligible = 2, kFlags = 4;

  // A look's code has this many bits for each tally. They are the two flags and a digit: the node's domain, or its
  // own sum if it is alone in that.
  std::uint32_t bits() const { return tallies_.size() <= 2 ? 16 : 8; }

  bool start_again(const State& state) {
    const auto is_alone = [](const Tally* tally) { return tally->domains.each_alone(); };
    if (tallies_.size() > kMostTallies || std::ranges::all_of(tallies_, is_alone)) return false;
    codes_.clear();
    numbers_.resize(state.blocks());
    in_block_.resize(state.blocks());
    redone_ = numbers_below(state.blocks());
    return find_looks();
  }

  bool find_looks() {
    const auto fits = [&](std::size_t b) {
      Block<std::uint32_t> codes{};
      for (std::size_t t = 0; t < tallies_.size(); ++t) {
        if (!add_to_codes(*tallies_[t], b, t * bits(), codes)) return false;
      }
      return find_in_block(b, codes);
    };
    return vectorised([&] { return std::ranges::all_of(redone_, fits); });
  }

  // Returns whether the tally's digits fit in its bits.
  bool add_to_codes(const Tally& tally, std::size_t b, int shift, Block<std::uint32_t>& __restrict codes) const {
    const Domains& domains = tally.domains;
    const std::uint32_t limit = (1U << bits()) / kFlags, per_domain = domains.each_alone() ? 0 : kFlags;
    const Block<std::uint8_t> labelled = domains.labelled[b], ineligible = tally.ineligible.values[b];
    const Block<std::uint32_t>& numbers = domains.numbers[b];
    for (std::size_t i = 0; i < kBlock; ++i) {
      const std::uint8_t flags = (labelled[i] != 0 ? kLabelled : 0) | (ineligible[i] != 0 ? kIneligible : 0);
      codes[i] |= (per_domain * numbers[i] + flags) << shift;
    }
    if (!domains.each_alone()) return domains.limit() <= limit;
    for (const auto& [node, sum] : tally.sums.in_block(b)) {
      if (std::cmp_greater_equal(sum, limit)) return false;
      codes[node % kBlock] |= kFlags * sum << shift;
    }
    return true;
  }

  // Takes each look's nodes out of `left` in turn. The first that is left after them all has a new look.
  bool find_in_block(std::size_t b, const Block<std::uint32_t>& codes) {
    Block<std::uint8_t> left, numbers{};
    left.fill(1);
    if (feasible_ != nullptr) left = feasible_->values[b];
    in_block_[b] = 0;
    for (std::size_t look = 0, count = size_of(left); count > 0; ++look) {
      if (look == kMostLooks) return false;
      if (look == codes_.size()) codes_.push_back(codes[std::ranges::find(left, 1) - left.begin()]);
      take_where(codes, codes_[look], look + 1, left, numbers);
      const std::size_t before = std::exchange(count, size_of(left));
      if (count < before) in_block_[b] |= 1U << look;
    }
    numbers_[b] = numbers;
    return true;
  }

  const std::vector<const Tally*>& tallies_;
  const Feasible* feasible_;
  Revision revision_ = 0;
  bool of_use_ = false;
  std::vector<std::uint32_t> codes_;     // By look.
  std::vector<std::int64_t> values_;     // By look, as last stored.
  PerNode<std::uint8_t> numbers_;        // Of each node's look, from 1.
  std::vector<std::uint32_t> in_block_;  // A bit for each look.
  Blocks redone_;                        // By the last update.
};

}  // namespace ecache::core
