// SCORE-NODE-AFFINITY: prefer the nodes that the pod's preferred terms describe.
#pragma once

#include "rules/facets.hpp"
#include "rules/scores/percent.hpp"

namespace ecache::kube {

struct PreferredNodes {
  static constexpr auto kName = "NodeAffinity";
  static constexpr int kWeight = 2;
  static constexpr std::array kOptional{"normalise"};
  using Key = Many<Preference>;

  static std::optional<Key> key(const Pod& pod) {
    return pod.preferences ? std::optional(pod.preferences) : std::nullopt;
  }

  static int score(const Key& preferences, View<Labels, Name> node) {
    int sum = 0;
    for (const auto& [weight, term] : *preferences)
      sum += term.holds(*node.get<Labels>(), node.get<Name>()) ? weight : 0;
    return sum;
  }

  static std::uint8_t normalise(double raw, RangeOf<double> range) { return percent(raw, std::max(range.high, 1.0)); }
};

}  // namespace ecache::kube
