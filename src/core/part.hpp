// A local rule's part in one class. A tally rule's offers the ranking the same few operations: see tally_part.hpp.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "core/table.hpp"

namespace ecache {

using Score = std::int16_t;  // A node's total. Each rule gives 0 to 100, times its weight.
using Blocks = std::span<const std::uint32_t>;

// The directions that a rule's Narrow says cannot end a refusal, for every key or for those that it `narrows`.
template <class State, class Rule>
Mask narrowed_away(const typename Rule::Key& key) {
  if constexpr (requires { Rule::narrows(key); }) {
    if (!Rule::narrows(key)) return 0;
  }
  if constexpr (requires { typename Rule::Narrow; }) {
    return State::reads(typename Rule::Narrow{}) & ~State::helps(typename Rule::Narrow{});
  }
  return 0;
}

template <class State, class R>
class Part {
 public:
  using Rule = R;
  using Key = std::optional<typename Rule::Key>;

  Part(const Key& key, auto& tables) : table_(key ? &tables.template need<Results<State, Rule>>(*key) : nullptr) {}

  bool applies() const { return table_ != nullptr; }
  const auto& key() const { return table_->key(); }
  std::size_t bytes() const { return bytes_of(ranges_); }

  // Follows the tables, which changed in the `stale` blocks. Returns whether the part's answer may have changed in
  // other blocks too: here, because the range of raw scores among the feasible nodes has moved (INV-FIGURE).
  bool update(const State& /*state*/, const PerNode<std::uint8_t>& feasible, Blocks stale) {
    if constexpr (!Normalised<Rule>) return false;
    ranges_.resize(feasible.size());
    bool moved = false;
    for (const std::size_t b : stale) {
      const auto& raw = table_->values()[b];
      using Raw = typename Results<State, Rule>::Value;
      constexpr Raw kLeast = std::numeric_limits<Raw>::min(), kMost = std::numeric_limits<Raw>::max();
      Raw low = kMost, high = kLeast;
      for (std::size_t i = 0; i < kBlock; ++i) {
        const Raw counts = -feasible[b][i];  // All ones, or none.
        low = std::min<Raw>(low, (raw[i] & counts) | (kMost & ~counts));
        high = std::max<Raw>(high, (raw[i] & counts) | (kLeast & ~counts));
      }
      const Range range = low <= high ? Range{static_cast<int>(low), static_cast<int>(high)} : Range{};
      moved |= std::exchange(ranges_[b], range) != range;
    }
    if (!moved) return false;
    Range range;
    for (const Range& block : ranges_) range = {std::min(range.low, block.low), std::max(range.high, block.high)};
    return std::exchange(range_, range) != range;
  }

  // For a score: adds the rule's weighted points to the total of each feasible node.
  void add_points(std::size_t b, Block<Score>& totals) const {
    const auto& raw = table_->values()[b];
    if constexpr (!Normalised<Rule>) {
      for (std::size_t i = 0; i < kBlock; ++i) totals[i] += Rule::kWeight * raw[i];
    } else if (const Range range = range_; range.low == range.high) {
      const int points = Rule::kWeight * Rule::normalise(range.low, range);
      for (Score& total : totals) total += points;
    } else if (range.low < range.high) {
      for (std::size_t i = 0; i < kBlock; ++i) {
        totals[i] += Rule::kWeight * Rule::normalise(std::min(std::max<int>(raw[i], range.low), range.high), range);
      }
    }
  }

  // For a filter: each node's reasons, and what could make it accept a node that it refuses.
  const auto& refusals(std::size_t b) const { return table_->values()[b]; }
  void wakes(Reads& wakes) const {
    const Mask helps = State::helps(ReadsOf<&Rule::refuses>{}) & ~narrowed_away<State, Rule>(key());
    for (const Read& read : Results<State, Rule>::reads(key())) wakes.push_back({read.facets & helps, read.topic});
  }

  // The node passed this filter `then`. Does it `now` (COMMIT-NODE)?
  static bool still_passes(const Key& key, Slot node, const State& /*then*/, const State& now) {
    return !key || !Rule::refuses(*key, now.template view<ViewOf<&Rule::refuses>>(node));
  }

 private:
  const Results<State, Rule>* table_;
  std::vector<Range> ranges_;  // By block.
  Range range_;
};

}  // namespace ecache
