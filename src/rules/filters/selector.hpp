// RULE-SELECTOR: the node selector and required node affinity.
#pragma once

#include "rules/facets.hpp"

namespace ecache::kube {

struct NodeSelector {
  static constexpr auto kName = "NodeAffinity";
  static constexpr std::array kReasons{"node(s) didn't match Pod's node affinity/selector"};
  using Key = NodeTerms;

  static std::optional<Key> key(const Pod& pod) { return pod.nodes ? std::optional(pod.nodes) : std::nullopt; }

  static bool refuses(const Key& terms, View<Labels, Name> node) {
    return !admits(terms, *node.get<Labels>(), node.get<Name>());
  }
};

}  // namespace ecache::kube
