// What if a node had some pods more, or fewer? Nominations and preemption both ask the filters that, about one node at
// a time. The profile's own move() answers it, by editing a layer over the snapshot, so a rule needs no code for it.
//
// A WhatIf, from binding/layer.hpp, is that layer. start(node) drops all earlier edits, add(pod) and remove(pod) call
// move(), and filter.ask(what_if) gives the filter's reasons for the node as it then is.
//
// Invariants:
// - The snapshot is never edited, and the pod keeps the keys that it has in the snapshot.
// - move() does not declare what it reads. So a result is stale after any change to its node, or to an object that was
//   looked up for it, or to a tally if it used the tally's sums (INV-WHAT-IF).
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "core/binding/layer.hpp"
#include "core/ranking.hpp"

namespace ecache::core {

// A table of such results, for one class.
template <class Profile, class Value>
class WhatIfResults : public Results<Value> {
 public:
  WhatIfResults(const Keys<Profile>& keys, const std::vector<Filter>& filters)
      : Results<Value>(all_facets<Profile>()), keys_(keys), filters_(filters) {}

  Reads read_by_move;  // The cluster facets that move() has looked at, and no filter has.

 protected:
  // Runs `ask` as if the nominees that this class leaves room for were on the node (NOMINATE-ROOM).
  // Returns whether there are any.
  bool with_nominees(const auto& ask) {
    const std::vector<const PodBase*> nominees = rivals(keys_.nomination, what_if_->state, what_if_->node);
    for (const PodBase* nominee : nominees) what_if_->add(*nominee);
    if (!nominees.empty()) ask();
    for (const PodBase* nominee : nominees) what_if_->remove(*nominee);
    return !nominees.empty();
  }

  // The nodes that are stale whether or not they have changed themselves.
  std::vector<Slot> stale_from_afar(const State& state) {
    std::vector<Slot> nodes = this->nodes_whose_objects_changed(state);
    const auto changed = [&](const Tally* tally) { return this->has_changed(*tally); };
    const auto sums_changed = [&](const Filter& filter) { return std::ranges::any_of(*filter.tallies, changed); };
    if (std::ranges::any_of(filters_, sums_changed)) append(nodes, std::exchange(used_sums_, {}));
    return nodes;
  }

  void ask_again(const State& state, const std::vector<Slot>& nodes) {
    what_if_.emplace(state, keys_, &read_by_move);
    this->redo_nodes(state, nodes);
    what_if_.reset();
  }

  const Keys<Profile>& keys_;
  const std::vector<Filter>& filters_;
  std::optional<WhatIf<Profile>> what_if_;  // While it catches up.
  std::set<Slot> used_sums_;                // The nodes whose results were made with a tally's sums.
};

// A pod that has preempted is nominated to the node, while it waits for its victims to go. Pods of no higher priority
// must fit there both with it and without it. This table is 1 for each node that they do not fit with it.
template <class Profile>
class NomineeRefusals : public WhatIfResults<Profile, std::uint8_t> {
 public:
  using NomineeRefusals::WhatIfResults::WhatIfResults;

  std::map<const Filter*, PerNode<std::int64_t>> reasons;  // Of each filter that has refused a node in that way.

  std::size_t bytes() const override { return (1 + 8 * reasons.size()) * Results<std::uint8_t>::bytes(); }

 private:
  std::uint8_t evaluate(const State& state, Slot node, Reads& objects) override {
    bool refused = false;
    this->what_if_->start(node, &objects);
    const bool has_nominees = this->with_nominees([&] {
      for (const Filter& filter : this->filters_) {
        const Reasons own = filter.ask(*this->what_if_);
        if (own != 0) reasons.try_emplace(&filter, state.blocks()).first->second(node) = own;
        refused = refused || own != 0;
      }
    });
    if (has_nominees) this->used_sums_.insert(node);
    return refused;
  }

  // Few nodes have nominees, so it looks only at those that have, or have just had. All others are 0.
  // To list every node that has changed would cost more than to redo these few whenever their block has.
  void redo(const State& state) override {
    for (auto& [filter, by_node] : reasons) by_node.resize(state.blocks());
    std::vector<Slot> nodes = this->stale_from_afar(state);
    state.append_changed(read_of<Nominees>(), this->revision_, nodes);
    nominated_.insert(nodes.begin(), nodes.end());  // Those that have just lost their last are dropped below.
    const Blocks blocks = this->stale_blocks(state);
    std::ranges::copy_if(nominated_, std::back_inserter(nodes),
                         [&](Slot node) { return std::ranges::binary_search(blocks, node / kBlock); });
    sort_unique(nodes);
    for (const Slot node : nodes) {
      for (auto& [filter, by_node] : reasons) by_node(node) = 0;  // Even if it is absent, and will not be evaluated.
      if (state.get<Nominees>(node).empty()) nominated_.erase(node);
    }
    this->ask_again(state, nodes);
  }

  std::set<Slot> nominated_;  // The nodes that have nominees.
};

}  // namespace ecache::core
