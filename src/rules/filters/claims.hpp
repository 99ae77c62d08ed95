// RULE-BINDING, first part: a claim that cannot be used anywhere refuses the pod as a whole.
#pragma once

#include <fmt/core.h>
#include <string>

#include "rules/whole_pod.hpp"

namespace ecache::kube {

struct UsableClaims : WholePod {
  static constexpr auto kName = "UsableClaims";

  static std::optional<Key> key(const Pod& pod, View<Claims, Volumes, StorageClasses> cluster) {
    // Each kind of fault is looked for in all the claims before the next kind.
    std::optional<std::pair<int, std::string>> first;
    const auto fault = [&](int kind, std::string reason) {
      if (!first || kind < first->first) first = {kind, std::move(reason)};
    };
    for (const Symbol& name : *pod.claims) {
      const Claim& claim = cluster.get<Claims>(name);
      const auto about = [&] { return fmt::format("persistentvolumeclaim \"{}\"", name->substr(name->find('/') + 1)); };
      const bool ephemeral = contains(*pod.ephemeral, name);
      if (!claim.exists && ephemeral) {
        fault(1, "waiting for ephemeral volume controller to create the " + about());
      } else if (!claim.exists) {
        fault(pod.plugins->seeks_claims ? 0 : 1, about() + " not found");
      } else if (claim.lost) {
        fault(1, fmt::format("{} bound to non-existent persistentvolume \"{}\"", about(), *claim.volume));
      } else if (claim.terminating) {
        fault(1, about() + " is being deleted");
      } else if (ephemeral && *claim.owner != pod.uid) {
        fault(1, fmt::format("PVC {} was not created for pod {} (pod is not owner)", *name, pod.name));
      } else if (claim.bound) {
        // Binding reports the missing volume of an ephemeral claim, node by node.
        if (!ephemeral && pod.plugins->seeks_volumes && !cluster.get<Volumes>(claim.volume))
          fault(3, fmt::format("persistentvolume \"{}\" not found", *claim.volume));
      } else if (claim.volume || !cluster.get<StorageClasses>(claim.need.storage_class).waits) {
        fault(2, "pod has unbound immediate PersistentVolumeClaims");
      }
    }
    return first ? std::optional(symbol(first->second)) : std::nullopt;
  }
};

}  // namespace ecache::kube
