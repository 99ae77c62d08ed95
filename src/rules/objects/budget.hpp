// A PodDisruptionBudget, as preemption sees it.
#pragma once

#include <string>
#include <vector>

#include "rules/objects/labels.hpp"

namespace ecache::kube {

struct Budget {
  Symbol space, name;
  Selector selector;                   // Never empty, for such a budget protects nobody from preemption.
  int allowed = 0;                     // Disruptions.
  std::vector<std::string> disrupted;  // The pods that have been counted against it already, as "namespace/name".

  bool operator==(const Budget&) const = default;
};

// Where a namespace's budgets are listed: under a label that each pod they cover has, or under any topic.
inline Topic budget_anchor(const Symbol& space, Topic label) { return topic_of(mix(space.hash(), label)); }

}  // namespace ecache::kube
