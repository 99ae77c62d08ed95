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

  static std::uint8_t score(const Key& key, View<RealCapacity, PaddedUsage> node) {
    const auto free = [](double wanted, double capacity, double usage) {
      return static_cast<int>(100 * std::max(capacity - usage - wanted, 0.0) / std::max(capacity, 1.0));
    };
    const RealCompute request = as_real(key);
    const RealCompute &capacity = node.get<RealCapacity>(), &usage = node.get<PaddedUsage>();
    const int sum = free(request.cpu, capacity.cpu, usage.cpu) + free(request.memory, capacity.memory, usage.memory);
    return std::min(capacity.cpu, capacity.memory) > 0 ? sum / 2 : sum;
  }
};

}  // namespace ecache::kube
