// RULE-DRIVER: a CSI driver may demand that its volumes go only to nodes where it is installed.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "rules/facets.hpp"

namespace ecache::kube {

struct DriverInstalled {
  static constexpr auto kName = "DriverInstalled";
  using Need = std::pair<Symbol, Symbol>;  // A driver, and the in-tree plugin that leads to it, if one does.
  using Key = std::vector<Need>;

  static std::optional<Key> key(const Pod& pod, View<Claims, Volumes, StorageClasses, CsiDrivers> cluster) {
    Key needs;
    for (const Symbol& name : *pod.claims) {
      const Claim& claim = cluster.get<Claims>(name);
      const Interned<Volume>& volume = cluster.get<Volumes>(claim.volume);
      const StorageClass& of = cluster.get<StorageClasses>(claim.need.storage_class);
      const Need need = volume ? Need(volume->driver, volume->plugin) : Need(of.provisioner, of.plugin);
      if (cluster.get<CsiDrivers>(need.first).required && !contains(needs, need)) needs.push_back(need);
    }
    return needs.empty() ? std::nullopt : std::optional(std::move(needs));
  }

  // A bit for the first driver that the node lacks. Any beyond the 32nd share the last bit.
  static std::uint32_t refuses(const Key& needs, View<CsiNodes> node) {
    const CsiNode& csi = *node.get<CsiNodes>();
    for (std::size_t i = 0; i < needs.size(); ++i) {
      const auto& [driver, plugin] = needs[i];
      if (plugin && !contains(csi.migrated, plugin)) continue;  // Here the disk needs no driver.
      if (!contains(csi.drivers, driver)) return 1U << std::min<std::size_t>(i, 31);
    }
    return 0;
  }

  static std::string reason(const Key& needs, int bit) {
    return *needs[bit].first + " CSI driver is not installed on the node";
  }
};

}  // namespace ecache::kube
