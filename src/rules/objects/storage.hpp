// What the rules need of claims, volumes and storage classes.
#pragma once

#include <cstdint>
#include <vector>

#include "rules/objects/labels.hpp"

namespace ecache::kube {

// The newer two, then the older two that they replace.
inline const std::array kZoneLabels{kZone, symbol("topology.kubernetes.io/region"),
                                    symbol("failure-domain.beta.kubernetes.io/zone"),
                                    symbol("failure-domain.beta.kubernetes.io/region")};

// What a claim asks for, or a volume offers.
struct Storage {
  Symbol storage_class, attributes_class;
  std::int64_t size = 0;
  bool raw_block = false;
  std::uint8_t access = 0;  // A bit for each access mode.

  static constexpr std::uint8_t kOnePod = 8;

  bool operator==(const Storage&) const = default;
  bool holds(const Storage& need) const {
    return storage_class == need.storage_class && raw_block == need.raw_block &&
           attributes_class == need.attributes_class && size >= need.size;
  }
};

struct Claim {
  bool exists = false;
  Symbol uid;
  Symbol owner{};  // The uid of its controller.
  Storage need;
  Selector selector;
  Symbol volume, selected_node;
  bool bound = false, lost = false, terminating = false;

  bool operator==(const Claim&) const = default;
};

// A PersistentVolume, or a pool: a CSIStorageCapacity, which is listed as the largest volume that it could make.
struct Volume {
  Symbol name;
  Storage offer;
  Interned<LabelSet> labels;
  NodeTerms nodes;
  Selector zones;           // From its zone labels.
  Symbol claim, claim_uid;  // From its claimRef, as "namespace/name".
  Symbol driver, handle;
  bool pool = false;
  Symbol plugin{};             // The in-tree plugin that the driver replaces, if it is a disk of one.
  NodeTerms migrated_nodes{};  // In place of `nodes`, for a node that has migrated that plugin.
  bool available = false, terminating = false;

  bool operator==(const Volume&) const = default;
  bool reaches(const LabelSet& node) const { return admits(nodes, node, {}); }
  auto order() const { return std::tie(offer.size, *name); }  // Of preference.
};

struct StorageClass {
  Symbol provisioner;  // None, if its volumes are all made by hand.
  bool waits = false;  // For the first consumer.
  NodeTerms topologies;
  Symbol plugin;  // The in-tree plugin that it names, if any. The provisioner is then the driver that replaces it.

  bool operator==(const StorageClass&) const = default;
};

struct CsiDriver {
  bool tracks_capacity = false;
  bool required = false;  // Its volumes are only for nodes that have it.

  bool operator==(const CsiDriver&) const = default;
};

// What an unbound claim is to get: a static volume, or else one provisioned on a node.
struct Choice {
  Symbol claim, volume, node;

  bool operator==(const Choice&) const = default;
};

}  // namespace ecache::kube
