// What concurrent calls did, and whether a sequential model could have done the same (PROMISE-LINEAR).
// Each result names the tick that it claims to be true for, so there is one order to check and none to search for.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "core/api.hpp"

namespace ecache::stress {

using Moment = std::uint64_t;

// Relaxed, so that it orders nothing and hides no race from a checker. That is enough: if one call's hold of a lock
// precedes another's, the moment of the first's call happens before that of the second's return, and so is less.
inline Moment now() {
  static std::atomic<Moment> clock;
  return clock.fetch_add(1, std::memory_order_relaxed);
}

template <class Step>
struct Call {
  Moment called, returned;
  Tick tick;
  bool writes;  // It made the state of that tick. Otherwise it saw it.
  Step step;
};

template <class Step>
using History = std::vector<Call<Step>>;

// Shows each step to `judge`, in the order of the ticks, which go on from `tick`. Returns the first fault, if any.
template <class Step>
std::string replay(const History<Step>& history, Tick& tick, const auto& judge) {
  std::vector<const Call<Step>*> order(history.size());
  std::ranges::transform(history, order.begin(), [](const Call<Step>& call) { return &call; });
  std::ranges::sort(order, {}, [](const auto* call) { return std::tuple(call->tick, !call->writes, call->called); });
  Moment latest = 0;
  for (const Call<Step>* call : order) {
    tick += call->writes ? 1 : 0;
    latest = std::max(latest, call->called);
    const std::string fault = call->tick != tick        ? "a tick is missing or repeated"
                              : call->returned < latest ? "a call returned before one that it follows was made"
                                                        : judge(call->step);
    if (!fault.empty()) return "at tick " + std::to_string(call->tick) + ": " + fault;
  }
  return {};
}

// The best of a verdict's scores, which are in the order of names. Empty if there is none.
std::string best_of(const auto& scores) {
  const auto best = std::ranges::max_element(scores, {}, [](const auto& score) { return score.second; });
  return best == scores.end() ? "" : best->first;
}

}  // namespace ecache::stress
