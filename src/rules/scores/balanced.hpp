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

  static std::uint8_t score(const Key& request, View<Capacity, Usage> node) {
    const auto used = [](std::int64_t wanted, std::int64_t capacity, std::int64_t usage) {
      const double total = static_cast<double>(usage) + static_cast<double>(wanted);
      return std::min(total / std::max(static_cast<double>(capacity), 1.0), 1.0);
    };
    const Compute &capacity = node.get<Capacity>(), &usage = node.get<Usage>();
    const double gap =
        std::abs(used(request.cpu, capacity.cpu, usage.cpu) - used(request.memory, capacity.memory, usage.memory));
    const int score = static_cast<int>((1 - gap / 2) * 100);
    return std::min(capacity.cpu, capacity.memory) > 0 ? score : 100;
  }
};

}  // namespace ecache::kube
