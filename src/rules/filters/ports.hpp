// RULE-PORTS: two pods on a node cannot listen on one host port.
#pragma once

#include "rules/facets.hpp"

namespace ecache::kube {

struct HostPorts {
  static constexpr auto kName = "NodePorts";
  static constexpr std::array kReasons{"node(s) didn't have free ports for the requested pod ports"};
  using Key = Many<Port>;

  static std::optional<Key> key(const Pod& pod) { return pod.ports ? std::optional(pod.ports) : std::nullopt; }

  static bool refuses(const Key& wanted, View<Shrank<Ports>> node) {
    const auto clash = [](const Port& a, const Port& b) {
      return a.number == b.number && a.protocol == b.protocol && (!a.address || !b.address || a.address == b.address);
    };
    return std::ranges::find_first_of(*wanted, node.get<Ports>(), clash) != wanted->end();
  }
};

}  // namespace ecache::kube
