// Counts the nodes that are refused for each reason. It decides nothing, and only reads, so several threads may do this
// with one ranking at once.
//
// Invariant: a node is reported under the first filter that refuses it, and under those that join that one.
#pragma once

#include <bit>
#include <string>
#include <vector>

#include "core/ranking.hpp"

namespace ecache::core {

// Calls `visit` for each reason that is some node's first, with two sets: the nodes that its filter was asked about,
// and those of them that do not have this reason. Say that a taint refuses node a, and b and c both lack CPU. Then the
// calls are (taint, asked {a, b, c}, others {b, c}) and (CPU, asked {b, c}, others {}).
void each_reason(const Ranking& ranking, const State& state, const auto& visit) {
  NodeSet passed = state.present_nodes();
  NodeSet asked = passed;
  for (const Filter& filter : ranking.reporting_order()) {
    if (!filter.joins_previous) asked = passed;
    // The next filter is asked only about the nodes that are left.
    Reasons found = filter.remove_refused(kAllReasons, passed);
    NodeSet others = asked;
    // One that joins the filter before it may have further reasons, on the nodes that that one has taken out.
    if (filter.joins_previous) found = filter.remove_refused(kAllReasons, others);
    for (; found != 0; found &= found - 1) {
      const int bit = std::countr_zero(found);
      others = asked;
      filter.remove_refused(Reasons{1} << bit, others);
      visit(filter, filter.text(bit), asked, others);
    }
  }
}

inline Refusal refusal_of(const Ranking& ranking, const State& state) {
  Refusal refusal{.nodes = state.nodes};
  each_reason(ranking, state, [&](const Filter& filter, std::string text, const NodeSet& asked, const NodeSet& others) {
    // A filter may give one reason twice: with nominees, and without.
    const auto is_same = [&](const Refusal::Reason& other) { return other.rule == filter.name && other.text == text; };
    auto reason = std::ranges::find_if(refusal.reasons, is_same);
    if (reason == refusal.reasons.end()) reason = refusal.reasons.insert(reason, {filter.name, std::move(text), 0});
    reason->nodes += size_of(asked) - size_of(others);
  });
  return refusal;
}

}  // namespace ecache::core
