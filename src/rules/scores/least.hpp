// SCORE-LEAST: prefer the node with the most CPU and memory left.
#pragma once

#include <algorithm>

#include "rules/facets.hpp"

namespace ecache::kube {

using AllocationView = View<RealCapacity, PaddedUsage>;

// The mean of `part`, as a percentage of the capacity, over whichever of CPU and memory the node has.
int mean_percentage(const auto& part, const Compute& padded_request, AllocationView node) {
  const auto percentage = [&](double wanted, double capacity, double usage) {
    return static_cast<int>(100 * part(wanted, capacity, usage) / std::max(capacity, 1.0));
  };
  const RealCompute request = as_real(padded_request);
  const RealCompute &capacity = node.get<RealCapacity>(), &usage = node.get<PaddedUsage>();
  const int cpu = percentage(request.cpu, capacity.cpu, usage.cpu);
  const int memory = percentage(request.memory, capacity.memory, usage.memory);
  return std::min(capacity.cpu, capacity.memory) > 0 ? (cpu + memory) / 2 : cpu + memory;
}

struct LeastAllocated {
  static constexpr auto kName = "NodeResourcesFit";
  static constexpr int kWeight = 1;
  using Key = Compute;

  static std::optional<Key> key(const Pod& pod) { return pod.padded; }

  static std::uint8_t score(const Key& key, AllocationView node) {
    const auto free = [](double wanted, double capacity, double usage) {
      return std::max(capacity - usage - wanted, 0.0);
    };
    return mean_percentage(free, key, node);
  }
};

}  // namespace ecache::kube
