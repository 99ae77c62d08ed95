// SCORE-BALANCED: prefer the node whose CPU and memory would be equally used.
#pragma once

#include <algorithm>
#include <cmath>

#include "rules/facets.hpp"

namespace ecache::kube {

struct Balanced {
  static constexpr auto kName = "NodeResourcesBalancedAllocation";
  static constexpr int kWeight = 1;
  using Key = Compute;

  static std::optional<Key> key(const Pod& pod) {
    return pod.request == Compute{} ? std::nullopt : std::optional(pod.request);
  }

  static std::uint8_t score(const Key& key, View<RealCapacity, RealUsage> node) {
    const auto used = [](double wanted, double capacity, double usage) {
      return std::min((usage + wanted) / std::max(capacity, 1.0), 1.0);
    };
    const RealCompute request = as_real(key);
    const RealCompute &capacity = node.get<RealCapacity>(), &usage = node.get<RealUsage>();
    const double gap =
        std::abs(used(request.cpu, capacity.cpu, usage.cpu) - used(request.memory, capacity.memory, usage.memory));
    const int score = static_cast<int>((1 - gap / 2) * 100);
    return std::min(capacity.cpu, capacity.memory) > 0 ? score : 100;
  }
};

}  // namespace ecache::kube
