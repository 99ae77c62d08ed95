// What the core itself keeps of the pods on each node, and of those that are nominated to it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/editor.hpp"
#include "core/rule.hpp"

namespace ecache::core {

template <class Profile>
using PodPtr = std::shared_ptr<const typename Profile::Pod>;

// In a node's list, `before` becomes `after`. Either may be null.
template <class F>
void replace_in(auto& edit, Slot node, const PodBase* before, std::shared_ptr<const PodBase> after) {
  edit.template update<F>(node, [&](PodList& pods) {
    const auto direction = static_cast<Direction>((before != nullptr ? kShrank : kSame) | (after ? kGrew : kSame));
    if (before != nullptr) pods.erase(std::ranges::find(pods, before, &PodList::value_type::get));
    if (after) pods.push_back(std::move(after));
    return direction;
  });
}

// The profile's move(), with Placed already up to date.
template <class Profile>
void place(auto& edit, Slot node, const PodPtr<Profile>& before, const PodPtr<Profile>& after) {
  replace_in<Placed>(edit, node, before.get(), after);
  Profile::move(edit, node, before, after);
}

// A pod begins (+1) or ceases (-1) to be nominated to the node, if one is named.
template <class Profile>
void count_nominee(auto& edit, const PodPtr<Profile>& pod, const std::string& node, int sign) {
  if (node.empty()) return;
  replace_in<Nominees>(edit, edit.slot(node), sign < 0 ? pod.get() : nullptr, sign > 0 ? pod : nullptr);
  edit.template update<NomineePriorities>({}, [&](Priorities& all) {
    const std::size_t before = all.size();
    all[pod->priority] += sign;
    if (all[pod->priority] == 0) all.erase(pod->priority);
    return all.size() == before ? kSame : kChanged;  // Keys see only which priorities there are.
  });
  if constexpr (lists<Profile>("nominate")) Profile::nominate(edit, *pod, sign);
}

// The part of a class's key that says which nominees it leaves room for, and whether it is one itself.
struct Nomination {
  std::int32_t least_priority;
  std::string own_name{}, own_node{};

  bool operator==(const Nomination&) const = default;
  friend std::size_t hash_value(const Nomination& of) { return mix(of.least_priority, hash_of(of.own_name)); }

  // It takes the least priority of those nominees, and not the pod's own, which would split classes for nothing.
  static std::optional<Nomination> key(const PodBase& pod, View<NomineePriorities> cluster) {
    if (!pod.nominated.empty()) return Nomination{pod.priority, pod.name, pod.nominated};
    const Priorities& priorities = cluster.get<NomineePriorities>({});
    const auto least = priorities.lower_bound(pod.priority);
    return least == priorities.end() ? std::nullopt : std::optional(Nomination{least->first});
  }
};

// The node's nominees that a class leaves room for.
inline std::vector<const PodBase*> rivals(const std::optional<Nomination>& key, const State& state, Slot node) {
  std::vector<const PodBase*> found;
  if (!key) return found;
  for (const auto& nominee : state.get<Nominees>(node)) {
    if (nominee->priority >= key->least_priority && nominee->name != key->own_name) found.push_back(nominee.get());
  }
  return found;
}

}  // namespace ecache::core
