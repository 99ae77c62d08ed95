// What a ranking says, in plain values. It only reads, so several threads may do this with one ranking at once.
//
// Invariant: a node is reported under the first filter that refuses it, and under those that join that one.
#pragma once

#include <bit>
#include <string>
#include <vector>

#include "core/ranking.hpp"

namespace ecache::core {

// Calls `visit` for each reason that is some node's first, with two sets: the nodes that its filter was asked about,
// and those of them that do not have this reason.
void each_reason(const Ranking& ranking, const State& state, const auto& visit) {
  const Blocks blocks = numbers_below(state.blocks());
  NodeSet passed = state.present_nodes();
  NodeSet asked = passed;
  for (const auto& filter : ranking.filters) {
    if (!filter->joins_previous) asked = passed;
    filter->remove_refused(blocks, kAllReasons, passed);  // The next filter is asked only about those that are left.
    NodeSet others = asked;
    Reasons found = filter->remove_refused(blocks, kAllReasons, others);  // Which reasons it has at all,
    for (; found != 0; found &= found - 1) {                              // and then, for each, on which nodes.
      const int bit = std::countr_zero(found);
      others = asked;
      filter->remove_refused(blocks, Reasons{1} << bit, others);
      visit(*filter, filter->reason(bit), asked, others);
    }
  }
}

// Why no node fits. Before one can, a node must join, or some node's first refusal must end. So `wake_hints` gets those
// of the filters that refused first, and of no others (QUEUE-WAKE).
inline Refusal refusal_of(const Ranking& ranking, const State& state, Reads& wake_hints) {
  Refusal refusal{.nodes = state.nodes};
  wake_hints.push_back(read_of<Present>(kGrew));
  each_reason(ranking, state, [&](const Filter& filter, std::string text, const NodeSet& asked, const NodeSet& others) {
    refusal.reasons.push_back({filter.name, std::move(text), size_of(asked) - size_of(others)});
    append(wake_hints, filter.wake_hints());
  });
  return refusal;
}

inline Verdict verdict_of(const Ranking& ranking, const State& state, Detail detail) {
  Verdict verdict{.tick = state.tick};
  Reads unused;
  if (!ranking.best()) verdict.refusal = refusal_of(ranking, state, unused);
  if (verdict.refusal && detail == Detail::kScores) return verdict;

  // The ranking keeps only each block's best, so the totals are added up again.
  PerNode<int> totals(state.blocks());
  std::vector<NodeDetail> details(detail == Detail::kRules ? state.slots : 0);
  for (const auto& scorer : ranking.scorers) {
    const PerNode<int> before = details.empty() ? PerNode<int>() : totals;
    ScoreRange range = scorer->range;
    scorer->add_points(numbers_below(state.blocks()), ranking.feasible, range, totals);
    for (Slot node = 0; node < details.size(); ++node) {
      if (ranking.feasible(node) != 0) details[node].points.emplace_back(scorer->name, totals(node) - before(node));
    }
  }
  if (detail == Detail::kRules) {
    for (const auto& filter : ranking.filters) verdict.rules.push_back(filter->name);
    for (const auto& scorer : ranking.scorers) verdict.rules.push_back(scorer->name);
    each_reason(ranking, state, [&](const Filter&, const auto& text, const NodeSet& asked, const NodeSet& others) {
      for (Slot node = 0; node < details.size(); ++node) {
        if (asked(node) != others(node)) details[node].reasons.push_back(text);
      }
    });
  }
  const Column<std::string>& names = state.values<Name>();
  verdict.scores.reserve(size_of(ranking.feasible));
  for (const Slot node : ranking.order->nodes) {
    if (ranking.feasible(node) != 0) verdict.scores.emplace_back(names[node], totals(node));
    if (!details.empty()) verdict.details.emplace_back(names[node], std::move(details[node]));
  }
  return verdict;
}

}  // namespace ecache::core
