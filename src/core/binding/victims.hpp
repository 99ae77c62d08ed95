// Calls the members of a profile's Preemption, and stands in for those that it leaves out.
#pragma once

#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "core/binding/layer.hpp"
#include "core/ranking.hpp"

namespace ecache::core {

// What it would take to fit on one node. With no victims, evictions would not make room.
template <class Profile>
struct Eviction {
  std::vector<Victim<typename Profile::Pod>> victims{};
  decltype(PreemptionOf<Profile>::cost(victims)) cost{};
};

// Of those nodes that have victims, the one whose victims cost least, and the first by name among equals.
std::optional<Slot> cheapest_among(auto&& nodes, const auto& evictions, const State& state) {
  std::optional<Slot> best;
  const auto beats_best = [&](Slot node) {
    const auto &own = evictions(node).cost, &least = evictions(*best).cost;
    if (least < own) return false;
    return own < least || state.get<Name>(node) < state.get<Name>(*best);
  };
  for (const Slot node : nodes) {
    if (!evictions(node).victims.empty() && (!best || beats_best(node))) best = node;
  }
  return best;
}

// The same among all nodes, kept for each block. A port may look at every node each time.
class Cheapest {
 public:
  void update(const auto& evictions, const Stamps& stamps, Revision since, const State& state) {
    const auto redo = [&](std::size_t b) {
      const auto nodes = std::views::iota(b * kBlock, (b + 1) * kBlock);
      by_block_[b] = cheapest_among(nodes, evictions, state).value_or(b * kBlock);
    };
    const std::size_t known = by_block_.size();
    by_block_.resize(state.blocks());
    for (std::size_t b = known; b < by_block_.size(); ++b) redo(b);
    stamps.each_newer(since, redo);
  }

  std::optional<Slot> of_all(const auto& evictions, const State& state) const {
    return cheapest_among(by_block_, evictions, state);
  }

 private:
  std::vector<Slot> by_block_;
};

// Sorted.
std::vector<std::string> names_of(const auto& victims) {
  std::vector<std::string> names;
  names.reserve(victims.size());
  for (const auto& victim : victims) names.push_back(victim.pod->name);
  std::ranges::sort(names);
  return names;
}

// By what each would cost alone, and then by name.
template <class Rule, class Pod>
void sort_by_cost(std::vector<Victim<Pod>>& pods) {
  std::vector<std::pair<decltype(Rule::cost(pods)), Victim<Pod>>> costed;
  costed.reserve(pods.size());
  for (const Victim<Pod>& pod : pods) costed.emplace_back(Rule::cost(std::span(&pod, 1)), pod);
  std::ranges::sort(costed, [](const auto& one, const auto& other) {
    if (other.first < one.first) return true;
    return !(one.first < other.first) && one.second.pod->name < other.second.pod->name;
  });
  std::ranges::copy(std::views::values(costed), pods.begin());
}

// Whether a pod is protected may depend on that order, and changes it.
template <class Rule, class Pod>
void sort_dearest_first([[maybe_unused]] const typename Rule::Key& key, std::vector<Victim<Pod>>& pods,
                        [[maybe_unused]] const State& state, [[maybe_unused]] Slot node,
                        [[maybe_unused]] Reads& objects) {
  sort_by_cost<Rule>(pods);
  if constexpr (lists<Rule>("protect")) {
    Rule::protect(key, pods, {state, node, &objects});
    if (std::ranges::any_of(pods, &Victim<Pod>::is_protected)) sort_by_cost<Rule>(pods);
  }
}

// Whether the profile thinks that evictions could end the node's first refusal.
template <class Profile, class Rule = PreemptionOf<Profile>>
bool is_resolvable([[maybe_unused]] const Keys<Profile>& keys, [[maybe_unused]] const Ranking& ranking,
                   [[maybe_unused]] const State& state, [[maybe_unused]] Slot node) {
  if constexpr (lists<Rule>("resolvable")) {
    for (const Filter& filter : ranking.reporting_order()) {
      const Reasons reasons = filter.reasons_at(node);
      if (reasons != 0) return Rule::resolvable(*keys.preemption, filter.name, reasons, {state, node});
    }
  }
  return true;
}

// Whether taking any pod off this node is sure not to make a filter refuse it. The profile answers for its local
// filters, and a tally that counts nothing here has nothing to lose.
template <class Profile, class Rule = PreemptionOf<Profile>>
bool evictions_only_help([[maybe_unused]] const Keys<Profile>& keys, const std::vector<Filter>& filters, Slot node) {
  for (const Filter& filter : filters) {
    if (std::ranges::any_of(*filter.tallies, [&](const Tally* of) { return of->counts.get(node) != 0; })) return false;
  }
  if constexpr (lists<Rule>("only_helps")) return Rule::only_helps(*keys.preemption);
  return false;
}

// Whether a pod that the class may evict is already on its way off the node.
template <class Profile, class Rule = PreemptionOf<Profile>>
bool has_victim_leaving([[maybe_unused]] const Keys<Profile>& keys, [[maybe_unused]] const State& state,
                        [[maybe_unused]] Slot node) {
  if constexpr (lists<Rule>("is_leaving")) {
    return std::ranges::any_of(evictable_on(node, keys, state),
                               [](const auto& of) { return Rule::is_leaving(*of.pod); });
  }
  return false;
}

// For a wake hint: whether the local filters pass a node, once all that may be evicted is gone from it.
template <class Profile>
auto evictions_would_do(const Keys<Profile>& its_keys) {
  // A hint outlives the ranking, so it has its own copy of the keys.
  return [keys = std::make_shared<const Keys<Profile>>(its_keys)](const State& now, Slot node) {
    WhatIf<Profile> what_if(now, *keys);
    what_if.start(node, nullptr);
    const auto victims = what_if.evictable();
    for (const auto& victim : victims) what_if.remove(*victim.pod);
    return !victims.empty() && keys->pass_local_filters(what_if.state, node);
  };
}

}  // namespace ecache::core
