// A pod that fits nowhere may evict others, its victims. Here is how they are chosen on each node, which node is best,
// and what can wake a class that has found none. A profile says only whom a pod may evict, and what that costs.
//
// Invariant: with a node's victims gone, the pod passes every filter there, with the node's nominees and without.
#pragma once

#include <optional>
#include <ranges>
#include <span>
#include <vector>

#include "core/binding/parts.hpp"
#include "core/binding/victims.hpp"
#include "core/commit.hpp"
#include "core/what_if.hpp"

namespace ecache::core {

// The victims on each node, for one class: none, where evictions would not make room. Only a class that fits nowhere
// looks this table up.
//
// Say that the pods keep apart by zone. Each binding changes a zone's sum, and must not make a third of the cells
// stale. On node a, no tally counts any victim, so evictions cannot change what the tally filters say of it. Its cell
// is made with the local filters alone, and choose() reads the rest from the ranking. On node b a victim is counted,
// and taking it off moves a sum. That cell is made with the sums, is listed in used_sums_, and goes stale with them.
template <class Profile>
class Victims final : public Keyed<WhatIfResults<Profile, Eviction<Profile>>, ClassKey<Profile>> {
  using Rule = PreemptionOf<Profile>;

 public:
  Victims(const ClassKey<Profile>& own, auto& tables) : Victims(tables.template need<RankingOf<Profile>>(own)) {}

  // The node whose victims cost least, and the first by name among equals (PREEMPT-NODE).
  Choice choose(const State& state) const {
    const auto would_fit = [&](Slot node) {
      const auto refuses = [&](const Filter& of) { return !of.tallies->empty() && of.reasons_at(node) != 0; };
      return this->used_sums_.contains(node) || std::ranges::none_of(this->filters_, refuses);
    };
    std::optional<Slot> best = cheapest_.of_all(this->values, state);
    if (best && !would_fit(*best))
      best = cheapest_among(ranking.order.nodes | std::views::filter(would_fit), this->values, state);
    if (!best) return {};
    return {state.get<Name>(*best), best, state.revision, names_of(this->values(*best).victims)};
  }

  // The lists of victims take about as much again as the cells.
  std::size_t bytes() const override { return 2 * Results<Eviction<Profile>>::bytes(); }

  const RankingOf<Profile>& ranking;

 private:
  explicit Victims(const RankingOf<Profile>& of)
      : Victims::Keyed(of.key, *of.key.keys, of.feasible->filters), ranking(this->add_input(of)) {}

  void redo(const State& state) override {
    this->ask_again(state, this->stale_nodes(state, this->stale_from_afar(state)));
    cheapest_.update(this->values, this->stamps_, this->revision_, state);
  }

  // It tries without the sums first. A tally filter that is asked then refuses nothing, and sets moved_a_count if its
  // count on the node has changed. It is not asked where an earlier filter refuses, but there it could not matter.
  Eviction<Profile> evaluate(const State& state, Slot node, Reads& objects) override {
    this->used_sums_.erase(node);
    Eviction<Profile> eviction = select_victims(state, node, objects, Sums::kIgnored);
    if (!this->what_if_->moved_a_count) return eviction;
    this->used_sums_.insert(node);
    return select_victims(state, node, objects, Sums::kUsed);
  }

  // Takes off all that may be evicted, and then puts back each that can stay, the dearest first (PREEMPT-VICTIMS).
  Eviction<Profile> select_victims(const State& state, Slot node, Reads& objects, Sums sums) {
    WhatIf<Profile>& what_if = *this->what_if_;
    what_if.start(node, &objects, sums);
    auto pods = what_if.evictable();
    sort_dearest_first<Rule>(*this->keys_.preemption, pods, state, node, objects);
    // If no eviction can do harm, it may stop as soon as there is room, since the dearer pods would all be put back.
    const bool stops_early = evictions_only_help(this->keys_, this->filters_, node);
    std::size_t left_on = pods.size();
    bool room = stops_early && fits();
    while (!room && left_on > 0) {
      what_if.remove(*pods[--left_on].pod);
      room = (stops_early || left_on == 0) && fits();
    }
    Eviction<Profile> eviction;
    for (std::size_t i = left_on; room && i < pods.size(); ++i) {
      const bool made_the_room = stops_early && i == left_on;  // So it is known that it cannot stay.
      if (made_the_room || !reprieve(*pods[i].pod)) eviction.victims.push_back(pods[i]);
    }
    if (!eviction.victims.empty()) eviction.cost = Rule::cost(eviction.victims);
    return eviction;
  }

  // Puts the pod back, if there is still room then.
  bool reprieve(const PodBase& pod) {
    this->what_if_->add(pod);
    const bool stays = fits();
    if (!stays) this->what_if_->remove(pod);
    return stays;
  }

  bool fits() {
    const auto refuses = [&](const Filter& filter) { return filter.ask(*this->what_if_) != 0; };
    bool refused = std::ranges::any_of(this->filters_, refuses);
    if (!refused) this->with_nominees([&] { refused = std::ranges::any_of(this->filters_, refuses); });
    return !refused;
  }

  Cheapest cheapest_;
};

// A nominated pod waits for the victims that are leaving its node, unless it could never fit there (PREEMPT-WAIT).
template <class Profile>
bool may_preempt(const Keys<Profile>& keys, const Ranking& ranking, const State& state) {
  if (!keys.preemption || ranking.best()) return false;
  const std::optional<Slot> own = ranking.own_node;
  return !own || !has_victim_leaving(keys, state, *own) || !is_resolvable(keys, ranking, state, *own);
}

// A class that may preempt and has not needs more hints than those of its refusal. Every filter counts, and not only
// those that refused first, for evictions may end those refusals (PREEMPT-WAKE). The local filters' hints become a part
// of `on_a_node`, which looks at the node that changed.
inline std::vector<WakeHint> hints_of_every_filter(const Ranking& ranking, WakeHint on_a_node) {
  std::vector<WakeHint> hints{std::move(on_a_node)};
  for (const Filter& filter : ranking.feasible->filters) {
    for (WakeHint& hint : filter.wake_hints()) {
      if (filter.tallies->empty()) append(hints[0].reads, hint.reads);
      if (!filter.tallies->empty()) hints.push_back(std::move(hint));
    }
  }
  return hints;
}

// `victims` is null if the class is waiting for victims to leave.
template <class Profile>
std::vector<WakeHint> preemption_hints(const Keys<Profile>& keys, const Ranking& ranking,
                                       const Victims<Profile>* victims) {
  if (victims != nullptr) {
    Reads reads{read_of<Placed>(kShrank), read_of<Nominees>()};
    append(reads, victims->read_by_move);
    return hints_of_every_filter(ranking, {reads, evictions_would_do(keys)});
  }
  const auto is_own = [own = ranking.own_node](const State& /*now*/, Slot node) { return node == own; };
  std::vector<WakeHint> hints = hints_of_every_filter(ranking, {node_facets<Profile>(), is_own});
  for (WakeHint& hint : hints) widen(hint.reads);  // A new refusal may end the wait, too.
  return hints;
}

}  // namespace ecache::core
