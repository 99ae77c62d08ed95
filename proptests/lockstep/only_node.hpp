// For tests that must show that their random pods reach COMMIT-ONLY.
#pragma once

#include "rules/filters/pinned.hpp"

namespace ecache::lockstep {

// It is pinned to one node, and has no pod affinity term, which could make it need a ranking all the same.
inline bool has_only_node(const kube::Pod& pod) {
  const auto names = kube::Pinned::key(pod);
  return names && names->size() == 1 && pod.terms->empty();
}

}  // namespace ecache::lockstep
