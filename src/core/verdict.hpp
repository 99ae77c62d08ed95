// What a ranking says, in plain values.
#pragma once

#include <bit>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/ranking.hpp"
#include "core/report.hpp"

namespace ecache {

// A filter refuses with one bit for each reason.
template <class Rule>
std::string reason_for(const auto& key, int bit) {
  if constexpr (requires { Rule::kReasons; }) {
    return Rule::kReasons[bit];
  } else {
    return Rule::reason(key, bit);
  }
}

// Shows each filter's refusals of the nodes that no earlier filter refused. A filter with kJoinsPrevious reports
// together with the one before it.
template <class State>
void each_refusal(const auto& ranking, const State& state, const auto& visit) {
  PerNode<std::uint8_t> open, passed;
  for (std::size_t b = 0; b < state.blocks(); ++b) passed.push_back(state.template stored<Present>().data.block(b));
  ranking.each_filter([&]<class P>(const P& part) {
    if (!requires { P::Rule::kJoinsPrevious; } || open.empty()) open = passed;
    PerNode<typename std::remove_cvref_t<decltype(part.refusals(0))>::value_type> codes;
    codes.resize(open.size());
    std::uint64_t any = 0;
    vectorised([&] {
      for (std::size_t b = 0; b < open.size(); ++b) {
        auto block = part.refusals(b);
        auto left = passed[b];
        typename decltype(block)::value_type bits = 0;
        for (std::size_t i = 0; i < kBlock; ++i) {
          block[i] *= open[b][i];
          left[i] &= block[i] == 0 ? 1 : 0;
          bits |= block[i];
        }
        codes[b] = block;
        passed[b] = left;
        any |= bits;
      }
    });
    for (; any != 0; any &= any - 1) visit(part, std::countr_zero(any), codes);
  });
}

// Why no node fits. Some node's first refusal must end before one does, so `wakes` gets the reads of those filters
// alone, and the arrival of a node (QUEUE-WAKE).
template <class State>
Refusal refusal_of(const auto& ranking, const State& state, Reads& wakes) {
  Refusal refusal{.nodes = state.nodes()};
  wakes.push_back({State::template bits<Present>(kGrew)});
  each_refusal(ranking, state, [&]<class P>(const P& part, int bit, const auto& codes) {
    std::size_t nodes = 0;
    vectorised([&] {
      for (const auto& block : codes) {
        int count = 0;
        for (const auto code : block) count += (code >> bit) & 1;
        nodes += count;
      }
    });
    refusal.reasons.push_back({P::Rule::kName, reason_for<typename P::Rule>(part.key(), bit), nodes});
    part.wakes(wakes);
  });
  return refusal;
}

template <class State>
Verdict verdict_of(const auto& ranking, const State& state, Detail detail) {
  Verdict verdict;
  Reads unused;
  if (!ranking.best()) verdict.refusal = refusal_of(ranking, state, unused);
  if (verdict.refusal && detail == Detail::kScores) return verdict;

  PerNode<Score> totals;
  totals.resize(state.blocks());
  std::vector<NodeDetail> details(detail == Detail::kRules ? state.slots() : 0);
  ranking.each_score([&]<class P>(const P& part) {
    const PerNode<Score> before = details.empty() ? PerNode<Score>() : totals;
    for (std::size_t b = 0; b < totals.size(); ++b) part.add_points(b, totals[b]);
    for (Slot node = 0; node < details.size(); ++node) {
      if (ranking.fits(node)) details[node].points.emplace_back(P::Rule::kName, totals(node) - before(node));
    }
  });
  if (detail == Detail::kRules) {
    const auto list = [&]<class P>(const P& /*part*/) { verdict.rules.push_back(P::Rule::kName); };
    ranking.each_filter(list);
    ranking.each_score(list);
    each_refusal(ranking, state, [&]<class P>(const P& part, int bit, const auto& codes) {
      const std::string reason = reason_for<typename P::Rule>(part.key(), bit);
      for (Slot node = 0; node < details.size(); ++node) {
        if (((codes(node) >> bit) & 1) != 0) details[node].reasons.push_back(reason);
      }
    });
  }
  for (const Slot node : ranking.by_name()) {
    const std::string& name = state.template get<Name>(node);
    if (ranking.fits(node)) verdict.scores.emplace_back(name, totals(node));
    if (!details.empty()) verdict.details.emplace_back(name, std::move(details[node]));
  }
  return verdict;
}

}  // namespace ecache
