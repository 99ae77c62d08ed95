// RULE-SELECTOR: the node selector and required node affinity.
#pragma once

#include "rules/facets.hpp"

namespace ecache::kube {

struct NodeSelector {
  static constexpr auto kName = "NodeAffinity";
  static constexpr std::array kReasons{"node(s) didn't match Pod's node affinity/selector"};
  using Key = WantedNodes;

  static std::optional<Key> key(const Pod& pod) {
    return pod.node_selector || pod.nodes ? std::optional(WantedNodes::by(pod)) : std::nullopt;
  }

  static bool refuses(const Key& wanted, View<Labels, Name> node) {
    return !wanted.include(*node.get<Labels>(), node.get<Name>());
  }
};

}  // namespace ecache::kube
