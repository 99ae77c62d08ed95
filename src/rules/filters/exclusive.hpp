// RULE-EXCLUSIVE: a ReadWriteOncePod claim serves one pod in the whole cluster.
#pragma once

#include "rules/facets.hpp"

namespace ecache::kube {

struct Exclusive {
  static constexpr auto kName = "VolumeRestrictions";
  static constexpr std::array kReasons{
      "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another "
      "pod"};
  using Key = NoKey;

  static std::optional<Key> key(const Pod& pod, View<Claims, UsedClaims> cluster) {
    const auto taken = [&](const Symbol& claim) {
      if (contains(*pod.ephemeral, claim)) return false;  // kube-scheduler looks only at claims that pods name.
      return (cluster.get<Claims>(claim).need.access & Storage::kOnePod) != 0 &&
             contains(cluster.get<UsedClaims>(claim), Use::kNamed);
    };
    return std::ranges::any_of(*pod.claims, taken) ? std::optional(Key{}) : std::nullopt;
  }

  static bool refuses(const Key& /*none*/, View<> /*node*/) { return true; }
};

}  // namespace ecache::kube
