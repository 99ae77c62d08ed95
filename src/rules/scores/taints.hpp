// SCORE-TAINTS: avoid nodes with PreferNoSchedule taints that the pod does not tolerate.
#pragma once

#include "rules/facets.hpp"
#include "rules/scores/percent.hpp"

namespace ecache::kube {

struct FewestTaints {
  static constexpr auto kName = "TaintToleration";
  static constexpr int kWeight = 3;
  static constexpr std::array kOptional{"normalise"};
  using Key = Tolerations;

  static std::optional<Key> key(const Pod& pod) { return pod.tolerations; }

  static std::uint16_t score(const Key& tolerations, View<Taints> node) {
    return std::ranges::count_if(*node.get<Taints>(), [&](const Taint& taint) {
      return taint.effect == Effect::kPreferNoSchedule && !tolerates(tolerations, taint);
    });
  }

  static std::uint8_t normalise(double raw, RangeOf<double> range) {
    return 100 - percent(raw, std::max(range.high, 1.0));
  }
};

}  // namespace ecache::kube
