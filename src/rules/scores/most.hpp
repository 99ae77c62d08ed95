// SCORE-MOST: prefer the node with the least CPU and memory left, if the pod's profile packs pods together.
#pragma once

#include <algorithm>

#include "rules/scores/least.hpp"

namespace ecache::kube {

struct MostAllocated {
  static constexpr auto kName = "NodeResourcesFit";
  static constexpr int kWeight = 1;
  using Key = Compute;

  static std::optional<Key> key(const Pod& pod) {
    return pod.plugins->most_allocated ? std::optional(pod.padded) : std::nullopt;
  }

  static std::uint8_t score(const Key& key, AllocationView node) {
    const auto used = [](double amount, double /*capacity*/) { return amount; };
    return mean_percentage(used, key, node);
  }
};

}  // namespace ecache::kube
