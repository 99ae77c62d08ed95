// What the rules that count pods have in common.
#pragma once

#include <vector>

#include "rules/facets.hpp"

namespace ecache::kube {

// Nodes are grouped by the value of a label. With `each_alone`, only by whether they have it.
struct ByLabel {
  struct Key {
    Symbol label;
    bool each_alone = false;

    bool operator==(const Key&) const = default;
  };

  static Domain domain(const Key& key, View<Labels, Name> node) {
    const Symbol* value = value_of(*node.get<Labels>(), key.label);
    if (key.each_alone) return {node.get<Name>(), value != nullptr};
    return value != nullptr ? Domain{**value} : Domain{"", false};
  }
};

// The marks of which a pod with one of these topics has one.
inline std::uint64_t marks_of(const std::vector<Topic>& topics) {
  std::uint64_t marks = 0;
  for (const Topic topic : topics) marks |= mark_of(topic);
  return marks;
}

// Sums `count` over the pods that have one of the marks, or over all if there are none.
int count_pods(const std::vector<Resident>& residents, std::uint64_t marks, const auto& count) {
  int sum = 0;
  for (const Resident& resident : residents) {
    if (marks == 0 || (resident.marks & marks) != 0) sum += count(*resident.pod);
  }
  return sum;
}

}  // namespace ecache::kube
