// RULE-ATTACH: a CSI driver attaches only so many disks to a node.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <vector>

#include "rules/facets.hpp"

namespace ecache::kube {

struct AttachLimits {
  static constexpr auto kName = "NodeVolumeLimits";
  static constexpr std::array kReasons{"node(s) exceed max volume count"};

  // Has a handle, or stands for the disk that a claim will get, or with neither, is like no other.
  struct Disk {
    Symbol driver, handle, claim;

    bool operator==(const Disk&) const = default;
  };
  using Key = std::vector<Disk>;

  static std::optional<Key> key(const Pod& pod, View<Claims, Volumes, StorageClasses, UsedClaims, Sharers> cluster) {
    Key disks;
    for (const Symbol& claim : *pod.claims) {
      Disk disk = disk_of(claim, cluster);
      if (!disk.driver || (disk.handle && contains(disks, disk))) continue;
      // The name of a disk that no other claim or placed pod can share tells nothing, and would split the class.
      const bool own_volume = !disk.handle || (cluster.get<Sharers>(disk.handle) == 1 &&
                                               cluster.get<Sharers>(cluster.get<Claims>(claim).volume) == 1);
      if (own_volume && cluster.get<UsedClaims>(claim).empty()) disk = {disk.driver, {}, {}};
      disks.push_back(std::move(disk));
    }
    return disks.empty() ? std::nullopt : std::optional(std::move(disks));
  }

  // A pod that arrives can help only by bringing one of our disks.
  using Narrow = List<Shrank<NodeClaims>>;
  static constexpr std::array kOptional{"Narrow", "narrows"};
  static bool narrows(const Key& wanted) {
    return std::ranges::none_of(wanted, [](const Disk& disk) { return disk.handle || disk.claim; });
  }

  static bool refuses(const Key& wanted,
                      View<CsiNodes, Shrank<Attached>, NodeClaims, Claims, Volumes, StorageClasses> node) {
    const Amounts& limits = node.get<CsiNodes>()->limits;
    if (limits.empty()) return false;
    // Most nodes are so far from every limit that it does not matter which disks are the same.
    const std::int64_t most = std::ssize(wanted) + std::ranges::distance(node.get<Attached>()) +
                              std::ranges::distance(node.get<NodeClaims>());
    if (std::ranges::all_of(limits, [&](const Amount& limit) { return most <= limit.value; })) return false;

    boost::unordered_flat_set<Disk> attached;
    for (const Symbol& claim : node.get<NodeClaims>()) attached.insert(disk_of(claim, node));
    Key added;
    std::ranges::copy_if(wanted, std::back_inserter(added), [&](const Disk& disk) { return !attached.contains(disk); });
    for (const Attachment& attachment : node.get<Attached>()) {
      const Volume& volume = *node.get<Volumes>(attachment.volume);
      if (volume.driver) attached.insert({attachment.driver, volume.handle, {}});
    }
    return std::ranges::any_of(limits, [&](const Amount& limit) {
      const auto count = [&](const auto& disks) { return std::ranges::count(disks, limit.resource, &Disk::driver); };
      return count(added) > 0 && count(added) + count(attached) > limit.value;
    });
  }

 private:
  static Disk disk_of(const Symbol& name, const auto& cluster) {
    const Claim& claim = cluster.template get<Claims>(name);
    if (claim.volume) {
      if (const auto& volume = cluster.template get<Volumes>(claim.volume)) return {volume->driver, volume->handle, {}};
    }
    return {cluster.template get<StorageClasses>(claim.need.storage_class).provisioner, {}, name};
  }
};

}  // namespace ecache::kube
