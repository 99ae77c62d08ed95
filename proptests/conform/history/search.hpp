// Looks for an order of a history's steps that keeps to their times, and to which the model has no objection.
#pragma once

#include <optional>
#include <set>

#include "proptests/conform/history/steps.hpp"

namespace ecache::conform::history {

// The search tries at most this many orders to explain one return.
inline constexpr std::size_t kMostOrders = 10'000;

// Steps are named by their places in History::steps.
struct Written {
  std::size_t step;
  std::size_t needed_by;  // It was put in the order to explain the return of this step, which may be itself.
};

// The first step by whose return no order is left.
struct Impasse {
  std::size_t step;
  std::vector<Written> order;        // The writes of an order that explains every earlier return.
  std::set<std::string> objections;  // From all the states in which the step could have taken effect.
};

// Nothing if there is an order. Throws NoJudgement beyond kMostOrders.
std::optional<Impasse> search(const History& history);

}  // namespace ecache::conform::history
