// RULE-BINDING: bound volumes must reach the node, and each unbound claim must get a volume there.
#pragma once

#include <vector>

#include "rules/facets.hpp"

namespace ecache::kube {

struct Binding {
  static constexpr auto kName = "VolumeBinding";
  static constexpr std::array kReasons{"node(s) didn't match PersistentVolume's node affinity",
                                       "node(s) didn't find available persistent volumes to bind",
                                       "node(s) did not have enough free storage",
                                       "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)"};
  static constexpr std::uint8_t kOutOfReach = 1, kNoVolume = 2, kNoRoom = 4, kVolumeMissing = 8;  // In that order.

  // A bound claim's volume without its name.
  struct Bound {
    bool exists;
    NodeTerms nodes;
    Symbol plugin;
    NodeTerms migrated_nodes;

    bool operator==(const Bound&) const = default;
  };

  struct Unbound {
    Symbol name;  // A key leaves it out, so that replicas whose claims are alike share a class.
    Storage need;
    Selector selector;
    StorageClass storage_class;
    std::vector<Symbol> selected_nodes;
    Interned<Volume> pre_bound;
    std::vector<Symbol> anchors;
    bool needs_pool;

    bool operator==(const Unbound&) const = default;
    // Those that have a node already choose first, and then the smallest.
    std::int64_t turn() const { return selected_nodes.empty() ? need.size : -1; }
  };

  struct Key {
    std::vector<Bound> bound;
    std::vector<Unbound> unbound;

    bool operator==(const Key&) const = default;
  };

  using ClusterView = View<Claims, Volumes, StorageClasses, CsiDrivers, Choices, VolumeAnchors>;
  using NodeView = View<Labels, Name, CsiNodes, Grew<FreeVolumes>>;

  static std::optional<Key> key(const Pod& pod, ClusterView cluster) {
    if (!pod.claims) return std::nullopt;
    Key key = claims_of(pod, cluster);
    for (Unbound& claim : key.unbound) claim.name = {};
    return key;
  }

  static std::uint8_t refuses(const Key& key, NodeView node) {
    return reach(key.bound, node) | choose(key.unbound, node, [](const Unbound&, const Volume*) {});
  }

  // What the pod's unbound claims get on a node that does not refuse it.
  static std::vector<Choice> choices(const Pod& pod, ClusterView cluster, NodeView node) {
    std::vector<Choice> choices;
    const auto is_bound = [&](const Symbol& name) { return cluster.get<Claims>(name).bound; };
    if (std::ranges::all_of(*pod.claims, is_bound)) return choices;
    choose(claims_of(pod, cluster).unbound, node, [&](const Unbound& claim, const Volume* volume) {
      choices.push_back(volume != nullptr ? Choice{claim.name, volume->name, {}}
                                          : Choice{claim.name, {}, symbol(node.get<Name>())});
    });
    return choices;
  }

 private:
  // The reason against the first volume that the node cannot use, or 0.
  static std::uint8_t reach(const std::vector<Bound>& volumes, NodeView node) {
    for (const Bound& volume : volumes) {
      if (!volume.exists) return kVolumeMissing;
      const bool migrated = volume.plugin && contains(node.get<CsiNodes>()->migrated, volume.plugin);
      if (!admits(migrated ? volume.migrated_nodes : volume.nodes, *node.get<Labels>(), {})) return kOutOfReach;
    }
    return 0;
  }

  static Key claims_of(const Pod& pod, ClusterView cluster) {
    Key claims;
    for (const Symbol& name : *pod.claims) {
      const Claim& claim = cluster.get<Claims>(name);
      if (claim.bound) {
        const Interned<Volume>& volume = cluster.get<Volumes>(claim.volume);
        claims.bound.push_back({static_cast<bool>(volume), volume->nodes, volume->plugin, volume->migrated_nodes});
      } else {
        claims.unbound.push_back(unbound(name, claim, cluster));
      }
    }
    if (claims.unbound.size() > 1) std::ranges::stable_sort(claims.unbound, {}, &Unbound::turn);
    return claims;
  }

  static Unbound unbound(const Symbol& name, const Claim& claim, ClusterView cluster) {
    const Bag<Symbol>& anchors = cluster.get<VolumeAnchors>(claim.need.storage_class);
    const StorageClass& of = cluster.get<StorageClasses>(claim.need.storage_class);
    const bool needs_pool = of.provisioner && !of.plugin && cluster.get<CsiDrivers>(of.provisioner).tracks_capacity;
    Unbound unbound{name, claim.need, claim.selector, of, {}, {}, {anchors.begin(), anchors.end()}, needs_pool};
    for (const Choice& choice : cluster.get<Choices>(name)) {
      if (choice.node) {
        unbound.selected_nodes.push_back(choice.node);
        continue;
      }
      const Interned<Volume>& volume = cluster.get<Volumes>(choice.volume);
      const bool ours =
          !volume->claim || (volume->claim == name && (!volume->claim_uid || volume->claim_uid == claim.uid));
      if (volume && ours && volume->offer.holds(claim.need) && !volume->terminating &&
          (!unbound.pre_bound || *volume->name < *unbound.pre_bound->name)) {
        unbound.pre_bound = volume;
      }
    }
    if (claim.selected_node) unbound.selected_nodes = {claim.selected_node};
    return unbound;
  }

  // Reports each claim's static volume, or null where one is to be provisioned. Returns the reason against the first
  // claim that can have neither, or 0.
  static std::uint8_t choose(const std::vector<Unbound>& claims, NodeView node, const auto& report) {
    const auto here = [&](const Symbol& name) { return *name == node.get<Name>(); };
    for (const Unbound& claim : claims) {
      if (!std::ranges::all_of(claim.selected_nodes, here)) return kNoVolume;
    }
    std::vector<const Volume*> taken;
    for (const Unbound& claim : claims) {
      const Volume* volume = claim.selected_nodes.empty() ? static_volume(claim, taken, node) : nullptr;
      const StorageClass& of = claim.storage_class;
      if (volume != nullptr) {
        taken.push_back(volume);
      } else if (!of.provisioner || !admits(of.topologies, *node.get<Labels>(), {})) {
        return kNoVolume;
      } else if (claim.needs_pool && !has_pool(claim, node)) {
        return kNoRoom;
      }
      report(claim, volume);
    }
    return 0;
  }

  // Nothing is set aside in the pool: only its driver knows what a volume takes of it.
  static bool has_pool(const Unbound& claim, NodeView node) {
    const auto suits = [&](const Interned<Volume>& volume) {
      return volume->pool && volume->offer.storage_class == claim.need.storage_class &&
             volume->reaches(*node.get<Labels>());
    };
    return smallest(claim, node, suits) != nullptr;
  }

  static const Volume* static_volume(const Unbound& claim, const std::vector<const Volume*>& taken, NodeView node) {
    const LabelSet& labels = *node.get<Labels>();
    if (claim.pre_bound && !contains(taken, &*claim.pre_bound))
      return claim.pre_bound->reaches(labels) ? &*claim.pre_bound : nullptr;
    const auto suits = [&](const Interned<Volume>& volume) {
      return !volume->pool && volume->offer.holds(claim.need) && (claim.need.access & ~volume->offer.access) == 0 &&
             matches(claim.selector, *volume->labels) && volume->reaches(labels) && !contains(taken, &*volume);
    };
    return smallest(claim, node, suits);
  }

  // Among the free volumes and pools that are listed for the node and are large enough.
  static const Volume* smallest(const Unbound& claim, NodeView node, const auto& suits) {
    const Volume* best = nullptr;
    for (const Symbol& anchor : claim.anchors) {
      const Symbol* value = anchor ? value_of(*node.get<Labels>(), anchor) : &anchor;
      if (value == nullptr) continue;
      const auto& volumes = node.get<FreeVolumes>(shelf(claim.need.storage_class, {anchor, *value}));
      const auto large =
          std::ranges::lower_bound(volumes, claim.need.size, {}, [](const auto& v) { return v->offer.size; });
      const auto found = std::find_if(large, volumes.end(), suits);
      if (found != volumes.end() && (best == nullptr || (*found)->order() < best->order())) best = &**found;
    }
    return best;
  }
};

}  // namespace ecache::kube
