// SCORE-LEAST: prefer the node with the most CPU and memory left.
#pragma once

#include <algorithm>

#include "rules/facets.hpp"
#include "rules/scores/percent.hpp"

namespace ecache::kube {

using AllocationView = View<Capacity, Usage>;

// The mean of `part`, as a percentage of the capacity, over whichever of CPU and memory the node has.
int mean_percentage(const auto& part, const Compute& padded_request, AllocationView node) {
  const auto percentage = [&](double wanted, double capacity, double usage) {
    const double used = std::min(usage + wanted, capacity);
    return static_cast<int>(ratio(100 * part(used, capacity), capacity));
  };
  const RealCompute request = as_real(padded_request);
  const RealCompute capacity = node.get<Capacity>().real, usage = node.get<Usage>().padded;
  const int cpu = percentage(request.cpu, capacity.cpu, usage.cpu);
  const int memory = percentage(request.memory, capacity.memory, usage.memory);
  const double share = std::min(capacity.cpu, capacity.memory) > 0 ? 0.5 : 1;
  return static_cast<int>((cpu + memory) * share);
}

struct LeastAllocated {
  static constexpr auto kName = "NodeResourcesFit";
  static constexpr int kWeight = 1;
  using Key = Compute;

  static std::optional<Key> key(const Pod& pod) { return pod.padded; }

  static std::uint8_t score(const Key& key, AllocationView node) {
    const auto free = [](double used, double capacity) { return capacity - used; };
    return mean_percentage(free, key, node);
  }
};

}  // namespace ecache::kube
