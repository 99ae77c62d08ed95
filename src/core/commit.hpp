// Whether a choice that was made in one state is still valid in a later one. A commit asks this under the writers'
// lock, so nothing here scans the nodes.
//
// Invariant: if choice_is_valid() says yes, the node passes every filter in the later state, once the victims are
// gone. It may say no when it need not, which costs another attempt.
#pragma once

#include "core/binding/layer.hpp"

namespace ecache::core {

// These were the pod's keys at `since`. Are they still (COMMIT-KEY)?
template <class Profile>
bool keys_are_current(const Keys<Profile>& keys, const typename Profile::Pod& pod, Revision since, const State& state) {
  static const Reads kKeyReads = Keys<Profile>::reads();
  if (since == state.revision || !state.changed_since(since, kKeyReads)) return true;
  return Keys<Profile>(pod, state) == keys;
}

// A node for a pod. One that a ranking chose has its slot and that ranking's revision. One with only a name is the only
// node that could take the pod. It counts as made at revision 0, so every local filter is run on it, and any tally
// filter rejects it. A pod that has such a filter is ranked like any other (COMMIT-ONLY).
struct Choice {
  std::string node;
  std::optional<Slot> slot{};
  Revision made_at = 0;
  std::vector<std::string> victims{};
};

template <class Profile>
bool choice_is_valid(const auto& attempt, const Choice& choice, Slot node, const State& now) {
  const auto& keys = *attempt.key.keys;
  if (now.revision == choice.made_at) return true;
  // The node may have gone, and another may have its slot (COMMIT-NODE).
  if (!now.present(node) || now.get<Name>(node) != choice.node) return false;
  if (!keys_are_current(keys, *attempt.pod, attempt.keyed_at, now)) return false;
  // A change on any node can close this one's domain, and to find out if it did would take a scan. So nothing may have
  // changed that decides which nodes are present, their domains, their eligibility or their counts (COMMIT-TALLY).
  if (now.changed_since(choice.made_at, keys.reads_of_tallies())) return false;
  // A what-if is not asked again. Nothing that it can have read may have changed: not the node's pods, so no other
  // worker has taken a victim, and not its nominees (COMMIT-WHAT-IF).
  const bool rests_on_what_if = !choice.victims.empty() || !now.get<Nominees>(node).empty();
  if (rests_on_what_if) return choice.slot && !now.changed_on(node, choice.made_at, all_facets<Profile>());
  return keys.pass_local_filters(now, node);
}

}  // namespace ecache::core
