// SERVE-BIND: a pod keeps off the nodes where its binding, or the making of its volumes, was lately refused.
#pragma once

#include "rules/facets.hpp"

namespace ecache::kube {

struct Avoided {
  static constexpr auto kName = "Avoided";
  static constexpr std::array kReasons{"node(s) lately refused the pod's binding or volumes"};
  using Key = Many<Symbol>;

  static std::optional<Key> key(const Pod& pod) { return pod.avoided ? std::optional(pod.avoided) : std::nullopt; }

  static bool refuses(const Key& names, View<Name> node) {
    return std::ranges::any_of(*names, [&](const Symbol& name) { return *name == node.get<Name>(); });
  }
};

}  // namespace ecache::kube
