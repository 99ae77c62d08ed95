// Copies a ranking out into the plain values of a Verdict. It decides nothing.
#pragma once

#include "core/commit.hpp"
#include "core/report/refusal.hpp"

namespace ecache::core {

// What each rule says of each node.
inline void add_details(const Ranking& ranking, const State& state, Verdict& verdict) {
  std::vector<NodeDetail> details(state.slots);
  for (const auto& filter : ranking.feasible->filters) verdict.rules.push_back(filter.name);
  each_reason(ranking, state, [&](const Filter&, const auto& text, const NodeSet& asked, const NodeSet& others) {
    for (const Slot node : ranking.order.nodes) {
      if (asked(node) != others(node)) details[node].reasons.push_back(text);
    }
  });
  for (const Score& score : ranking.scores) verdict.rules.push_back(score.name);
  for (const Slot node : ranking.order.nodes) {
    for (const Score& score : ranking.scores) {
      const int points = std::visit([&](const auto* of) -> int { return (*of)(node); }, score.points);
      if (ranking.feasible->values(node) != 0) details[node].points.emplace_back(score.name, score.weight * points);
    }
    verdict.details.emplace_back(state.get<Name>(node), std::move(details[node]));
  }
}

inline Verdict verdict_of(const Ranking& ranking, const Choice& preemption, const State& state, Detail detail) {
  Verdict verdict{.tick = state.tick, .nominated = preemption.node, .victims = preemption.victims};
  if (detail == Detail::kRules) add_details(ranking, state, verdict);
  if (!ranking.best()) verdict.refusal = refusal_of(ranking, state);
  if (verdict.refusal) return verdict;

  // The ranking keeps only each block's best, so the totals are added up again.
  PerNode<int> totals;
  for (std::size_t b = 0; b < state.blocks(); ++b) totals.push_back(ranking.totals(b));
  const Column<std::string>& names = state.values<Name>();
  if (ranking.own_node && ranking.best() == ranking.own_node) {  // Then no other node is considered (NOMINATE-FIRST).
    verdict.scores.emplace_back(names[*ranking.own_node], totals(*ranking.own_node));
    return verdict;
  }
  verdict.scores.reserve(size_of(ranking.feasible->values));
  for (const Slot node : ranking.order.nodes) {
    if (ranking.feasible->values(node) != 0) verdict.scores.emplace_back(names[node], totals(node));
  }
  return verdict;
}

}  // namespace ecache::core
