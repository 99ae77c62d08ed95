// SCORE-LEAST: prefer the node with the most CPU and memory left.
#pragma once

#include <algorithm>

#include "rules/facets.hpp"

namespace ecache::kube {

struct LeastAllocated {
  static constexpr auto kName = "NodeResourcesFit";
  static constexpr int kWeight = 1;
  using Key = Compute;

  static std::optional<Key> key(const Pod& pod) { return pod.padded; }

  static std::uint8_t score(const Key& request, View<Capacity, PaddedUsage> node) {
    const auto free = [](std::int64_t wanted, std::int64_t capacity, std::int64_t usage) {
      const double left = static_cast<double>(capacity - usage) - static_cast<double>(wanted);
      return static_cast<int>(100 * std::max(left, 0.0) / std::max(static_cast<double>(capacity), 1.0));
    };
    const Compute &capacity = node.get<Capacity>(), &usage = node.get<PaddedUsage>();
    const int sum = free(request.cpu, capacity.cpu, usage.cpu) + free(request.memory, capacity.memory, usage.memory);
    return std::min(capacity.cpu, capacity.memory) > 0 ? sum / 2 : sum;
  }
};

}  // namespace ecache::kube
