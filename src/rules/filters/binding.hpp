// RULE-BINDING: bound volumes must reach the node, and each unbound claim must get a volume there.
#pragma once

#include <vector>

#include "rules/facets.hpp"

namespace ecache::kube {

struct Binding {
  static constexpr auto kName = "VolumeBinding";
  static constexpr std::array kReasons{"node(s) didn't match PersistentVolume's node affinity",
                                       "node(s) didn't find available persistent volumes to bind"};

  // An unbound claim without its name, so that replicas whose claims are alike share a class.
  struct Unbound {
    Storage need;
    Selector selector;
    StorageClass storage_class;
    std::vector<Symbol> selected_nodes;
    Interned<Volume> pre_bound;
    std::vector<Symbol> anchors;

    bool operator==(const Unbound&) const = default;
  };

  struct Key {
    std::vector<NodeTerms> bound;
    std::vector<Unbound> unbound;

    bool operator==(const Key&) const = default;
  };

  using ClusterView = View<Claims, Volumes, StorageClasses, Choices, VolumeAnchors>;
  using NodeView = View<Labels, Name, Grew<FreeVolumes>>;

  static std::optional<Key> key(const Pod& pod, ClusterView cluster) {
    if (!pod.claims) return std::nullopt;
    Key key;
    for (const Symbol& name : *pod.claims) {
      const Claim& claim = cluster.get<Claims>(name);
      if (claim.bound) key.bound.push_back(cluster.get<Volumes>(claim.volume)->nodes);
    }
    for (const Symbol& name : unbound_claims(pod, cluster)) key.unbound.push_back(unbound(name, cluster));
    return key;
  }

  static std::uint8_t refuses(const Key& key, NodeView node) {
    const auto reaches = [&](const NodeTerms& terms) { return admits(terms, *node.get<Labels>(), {}); };
    return (std::ranges::all_of(key.bound, reaches) ? 0 : 1) |
           (choose(key.unbound, node, [](const Volume*) {}) ? 0 : 2);
  }

  // What the pod's unbound claims get on a node that does not refuse it.
  static std::vector<Choice> choices(const Pod& pod, ClusterView cluster, NodeView node) {
    std::vector<Choice> choices;
    if (!pod.claims) return choices;
    const std::vector<Symbol> claims = unbound_claims(pod, cluster);
    choose(key(pod, cluster).value().unbound, node, [&](const Volume* volume) {
      const Symbol& claim = claims[choices.size()];
      choices.push_back(volume != nullptr ? Choice{claim, volume->name, {}}
                                          : Choice{claim, {}, symbol(node.get<Name>())});
    });
    return choices;
  }

 private:
  static inline const Symbol kNoProvisioner = symbol("kubernetes.io/no-provisioner");

  // In the order in which they choose.
  static std::vector<Symbol> unbound_claims(const Pod& pod, ClusterView cluster) {
    std::vector<Symbol> names = *pod.claims;
    std::erase_if(names, [&](const Symbol& name) { return cluster.get<Claims>(name).bound; });
    if (names.size() > 1) {
      std::ranges::stable_sort(names, {}, [&](const Symbol& name) { return cluster.get<Claims>(name).need.size; });
    }
    return names;
  }

  static Unbound unbound(const Symbol& name, ClusterView cluster) {
    const Claim& claim = cluster.get<Claims>(name);
    const Bag<Symbol>& anchors = cluster.get<VolumeAnchors>(claim.need.storage_class);
    Unbound unbound{claim.need,
                    claim.selector,
                    cluster.get<StorageClasses>(claim.need.storage_class),
                    {},
                    {},
                    {anchors.begin(), anchors.end()}};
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

  // Reports each claim's static volume, or null where one is to be provisioned. False if a claim can have neither.
  static bool choose(const std::vector<Unbound>& claims, NodeView node, const auto& report) {
    std::vector<const Volume*> taken;
    for (const Unbound& claim : claims) {
      const auto here = [&](const Symbol& name) { return *name == node.get<Name>(); };
      if (!std::ranges::all_of(claim.selected_nodes, here)) return false;
      const Volume* volume = claim.selected_nodes.empty() ? static_volume(claim, taken, node) : nullptr;
      const StorageClass& of = claim.storage_class;
      if (volume != nullptr) {
        taken.push_back(volume);
      } else if (of.provisioner == kNoProvisioner || !admits(of.topologies, *node.get<Labels>(), {})) {
        return false;
      }
      report(volume);
    }
    return true;
  }

  static const Volume* static_volume(const Unbound& claim, const std::vector<const Volume*>& taken, NodeView node) {
    const LabelSet& labels = *node.get<Labels>();
    if (claim.pre_bound && !contains(taken, &*claim.pre_bound))
      return claim.pre_bound->reaches(labels) ? &*claim.pre_bound : nullptr;
    const auto suits = [&](const Interned<Volume>& volume) {
      return volume->offer.holds(claim.need) && (claim.need.access & ~volume->offer.access) == 0 &&
             matches(claim.selector, *volume->labels) && volume->reaches(labels) && !contains(taken, &*volume);
    };
    const Volume* best = nullptr;
    for (const Symbol& anchor : claim.anchors) {
      const Symbol* value = anchor ? value_of(labels, anchor) : &anchor;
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
