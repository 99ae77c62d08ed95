// RULE-TAINTS: a pod must tolerate the node's NoSchedule and NoExecute taints.
#pragma once

#include "rules/facets.hpp"

namespace ecache::kube {

struct Tolerance {
  static constexpr auto kName = "TaintToleration";
  static constexpr std::array kReasons{"node(s) had untolerated taint(s)"};
  using Key = Tolerations;

  static std::optional<Key> key(const Pod& pod) { return pod.tolerations; }

  static bool refuses(const Key& tolerations, View<Taints> node) { return barred(tolerations, node.get<Taints>()); }
};

}  // namespace ecache::kube
