// SCORE-BALANCED: prefer the node whose CPU and memory would be equally used.
#pragma once

#include <algorithm>
#include <cmath>

#include "rules/facets.hpp"
#include "rules/scores/percent.hpp"

namespace ecache::kube {

struct Balanced {
  static constexpr auto kName = "NodeResourcesBalancedAllocation";
  static constexpr int kWeight = 1;
  using Key = Compute;

  static std::optional<Key> key(const Pod& pod) {
    return pod.request == Compute{} ? std::nullopt : std::optional(pod.request);
  }

  static std::uint8_t score(const Key& key, View<Capacity, Usage> node) {
    const auto used = [](double wanted, double capacity, double usage) {
      return ratio(std::min(usage + wanted, capacity), capacity);
    };
    const RealCompute request = as_real(key);
    const RealCompute capacity = node.get<Capacity>().real, usage = node.get<Usage>().real;
    const double gap =
        std::abs(used(request.cpu, capacity.cpu, usage.cpu) - used(request.memory, capacity.memory, usage.memory));
    // A node that lacks one of the two has no gap. Any other capacity is at least 1, and so no less than the gap.
    const double lesser_capacity = std::min(capacity.cpu, capacity.memory);
    const double counted = std::min(gap, lesser_capacity);
    return static_cast<int>((1 - counted / 2) * 100);
  }
};

}  // namespace ecache::kube
