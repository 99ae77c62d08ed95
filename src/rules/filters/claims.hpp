// RULE-BINDING, first part: a claim that cannot be used anywhere refuses the pod as a whole.
#pragma once

#include <fmt/core.h>
#include <string>

#include "rules/whole_pod.hpp"

namespace ecache::kube {

struct UsableClaims : WholePod {
  static constexpr auto kName = "UsableClaims";

  static std::optional<Key> key(const Pod& pod, View<Claims, Volumes, StorageClasses, CapacityDrivers> cluster) {
    // Each kind of fault is looked for in all the claims before the next kind.
    std::optional<std::pair<int, std::string>> first;
    const auto fault = [&](int kind, std::string reason) {
      if (!first || kind < first->first) first = {kind, std::move(reason)};
    };
    for (const Symbol& name : *pod.claims) {
      const Claim& claim = cluster.get<Claims>(name);
      const auto about = [&] { return fmt::format("persistentvolumeclaim \"{}\"", name->substr(name->find('/') + 1)); };
      if (!claim.exists) {
        fault(0, about() + " not found");
      } else if (claim.lost) {
        fault(1, fmt::format("{} bound to non-existent persistentvolume \"{}\"", about(), *claim.volume));
      } else if (claim.terminating) {
        fault(1, about() + " is being deleted");
      } else if (claim.bound) {
        if (!cluster.get<Volumes>(claim.volume))
          fault(3, fmt::format("persistentvolume \"{}\" not found", *claim.volume));
      } else if (const StorageClass& of = cluster.get<StorageClasses>(claim.need.storage_class);
                 claim.volume || !of.waits) {
        fault(2, "pod has unbound immediate PersistentVolumeClaims");
      } else if (cluster.get<CapacityDrivers>(of.provisioner)) {  // RULE-HOLD
        fault(4, fmt::format("spec.storageCapacity of CSIDriver \"{}\" is not supported: CSI storage capacity",
                             *of.provisioner));
      }
    }
    return first ? std::optional(symbol(first->second)) : std::nullopt;
  }
};

}  // namespace ecache::kube
