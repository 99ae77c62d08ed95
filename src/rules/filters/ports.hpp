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
    const auto on_any_address = [](const Port& port) { return std::pair(port.number, port.protocol); };
    return std::ranges::any_of(*wanted, [&](const Port& port) {
      const auto rivals = std::ranges::equal_range(node.get<Ports>(), on_any_address(port), {}, on_any_address);
      if (rivals.empty()) return false;
      // One that listens on all addresses comes first.
      return !port.address || !rivals[0].address || std::ranges::binary_search(rivals, port.order(), {}, &Port::order);
    });
  }
};

}  // namespace ecache::kube
