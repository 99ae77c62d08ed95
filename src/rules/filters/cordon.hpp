// RULE-CORDON: a cordoned node takes only the pods that tolerate the cordon.
#pragma once

#include "rules/facets.hpp"

namespace ecache::kube {

struct Cordon {
  static constexpr auto kName = "NodeUnschedulable";
  static constexpr std::array kReasons{"node(s) were unschedulable"};
  static inline const Taint kTaint{symbol("node.kubernetes.io/unschedulable"), {}, Effect::kNoSchedule};
  using Key = NoKey;

  static std::optional<Key> key(const Pod& pod) {
    return tolerates(pod.tolerations, kTaint) ? std::nullopt : std::optional(Key{});
  }

  static bool refuses(const Key& /*none*/, View<Shrank<Cordoned>> node) { return node.get<Cordoned>(); }
};

}  // namespace ecache::kube
