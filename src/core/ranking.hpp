// A class's answer: which nodes fit, and which is the best. A ranking is the last table in the chain. It combines its
// rules' tables a block at a time, and keeps the best node of each block.
//
// A few answers depend on the whole cluster: the emptiest domain, or the range that a raw score is scaled by. Such a
// number is a figure. When a figure moves, every block is stale (INV-FIGURE).
//
// Invariant: each block's feasible nodes and best node were worked out with the figures as they now are.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/containers/name_order.hpp"
#include "core/table.hpp"

namespace ecache::core {

using Reasons = std::uint64_t;  // A bit for each reason that a filter has to refuse a node.
inline constexpr Reasons kAllReasons = ~Reasons{0};

// One filter, for one class. It reads its tables, and evaluates no rule on a node. binding/ makes these from the rules.
struct Filter {
  Filter(std::string_view its_name, bool joins) : name(its_name), joins_previous(joins) {}
  virtual ~Filter() = default;
  // Returns whether a figure has moved.
  virtual bool update_figures(const State& state) = 0;
  // Takes out of `nodes` those that it refuses for one of `which` reasons, and returns the reasons that it found.
  virtual Reasons remove_refused(const Blocks& blocks, Reasons which, NodeSet& nodes) const = 0;
  virtual std::string reason(int bit) const = 0;
  // The changes that could make it accept a node that it refuses.
  virtual Reads wake_hints() const = 0;

  std::string_view name;
  bool joins_previous;
};

// One score, likewise.
struct Scorer {
  explicit Scorer(std::string_view its_name) : name(its_name) {}
  virtual ~Scorer() = default;
  virtual bool update_figures(const State& state, const NodeSet& feasible) = 0;
  // Adds its weighted points in the nth of `blocks` to totals[n]. If it scales by a range, it first updates `range`.
  virtual void add_points(const Blocks& blocks, const NodeSet& feasible, ScoreRange& range,
                          PerNode<int>& totals) const = 0;

  std::string_view name;
  ScoreRange range;  // Of its raw scores, among the feasible nodes.
};

class Ranking : public Table {
 public:
  // The highest-scoring node, and the first by name among equals.
  std::optional<Slot> best() const {
    const auto best = std::ranges::min_element(best_);
    if (best == best_.end() || *best == Candidate{}) return std::nullopt;
    return order->nodes[best->rank];
  }

  // Of the rules that do not abstain, in the profile's order.
  std::vector<std::unique_ptr<Filter>> filters;
  std::vector<std::unique_ptr<Scorer>> scorers;
  const NameOrder* order = nullptr;  // It breaks ties, and stamps every block when a node joins or leaves.
  NodeSet feasible;

  using Table::Table;
  // Each rule takes some 100 bytes, and a range for each block.
  std::size_t bytes() const override { return bytes_of(feasible) + inputs.size() * (100 + bytes_of(best_)); }

 private:
  // Less is better.
  struct Candidate {
    int negated_score = 1;  // By default, there is none.
    std::uint32_t rank = 0;

    auto operator<=>(const Candidate&) const = default;
  };

  std::size_t redo(const State& state) override {
    feasible.resize(state.blocks());
    best_.resize(state.blocks());
    Blocks stale = stale_blocks(state);
    for (const auto& filter : filters) {
      if (filter->update_figures(state)) stale = numbers_below(state.blocks());
    }
    for (const std::size_t b : stale) feasible[b] = state.values<Present>().block(b);
    for (const auto& filter : filters) filter->remove_refused(stale, kAllReasons, feasible);

    for (const auto& scorer : scorers) {
      if (scorer->update_figures(state, feasible)) stale = numbers_below(state.blocks());
    }
    // A range is known to have moved only once the stale blocks have been scored.
    const bool range_moved = score(stale);
    if (range_moved && stale.size() < state.blocks()) score(numbers_below(state.blocks()));
    return 0;
  }

  // Finds the best node of each of these blocks. Returns whether a range has moved.
  bool score(const Blocks& blocks) {
    PerNode<int> totals(blocks.size());
    bool range_moved = false;
    for (const auto& scorer : scorers) {
      const Range before = scorer->range.whole;
      scorer->add_points(blocks, feasible, scorer->range, totals);
      range_moved = range_moved || scorer->range.whole != before;
    }
    vectorised([&] {
      for (std::size_t n = 0; n < blocks.size(); ++n) best_[blocks[n]] = best_of(blocks[n], totals[n]);
    });
    return range_moved;
  }

  Candidate best_of(std::size_t b, const Block<int>& totals) const {
    const Range range = range_of(totals, feasible[b]);
    if (range == Range{}) return {};
    if (range.low < 0 || range.high > kMaxScore) fatal("a feasible node's total score is not from 0 to 32767");
    return {-range.high, first_with(range.high, totals, feasible[b], order->ranks[b])};
  }

  std::vector<Candidate> best_;  // By block.
};

}  // namespace ecache::core
