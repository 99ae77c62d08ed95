// RULE-ZONE: a bound volume's zone and region labels must agree with the node's.
#pragma once

#include <vector>

#include "rules/facets.hpp"

namespace ecache::kube {

struct VolumeZone {
  static constexpr auto kName = "VolumeZone";
  static constexpr std::array kReasons{"node(s) had no available volume zone"};
  using Key = std::vector<Requirement>;

  static std::optional<Key> key(const Pod& pod, View<Claims, Volumes> cluster) {
    Key key;
    for (const Symbol& name : *pod.claims) {
      if (contains(*pod.ephemeral, name)) continue;  // kube-scheduler looks only at claims that pods name.
      const Claim& claim = cluster.get<Claims>(name);
      if (claim.bound) std::ranges::copy(*cluster.get<Volumes>(claim.volume)->zones, std::back_inserter(key));
    }
    return key.empty() ? std::nullopt : std::optional(std::move(key));
  }

  static bool refuses(const Key& zones, View<Labels> node) {
    const LabelSet& labels = *node.get<Labels>();
    if (std::ranges::none_of(kZoneLabels, [&](const Symbol& key) { return value_of(labels, key) != nullptr; }))
      return false;
    return !std::ranges::all_of(zones, [&](const Requirement& zone) {
      const Symbol* value = value_of(labels, zone.key);
      const Symbol& newer = kZoneLabels[(std::ranges::find(kZoneLabels, zone.key) - kZoneLabels.begin()) % 2];
      return zone.holds(value != nullptr ? value : value_of(labels, newer));
    });
  }
};

}  // namespace ecache::kube
