// RULE-HOLD: a gated pod, or one that uses something we do not model, is never placed.
#pragma once

#include "rules/whole_pod.hpp"

namespace ecache::kube {

struct Hold : WholePod {
  static constexpr auto kName = "Hold";

  static std::optional<Key> key(const Pod& pod) { return pod.hold ? std::optional(pod.hold) : std::nullopt; }
};

}  // namespace ecache::kube
