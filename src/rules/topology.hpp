// What the rules that count pods have in common.
#pragma once

#include <vector>

#include "rules/facets.hpp"

namespace ecache::kube {

// Nodes are grouped by the value of a label.
struct ByLabel {
  enum class Mode : std::uint8_t {
    kValue,      // A node without the label is in no domain.
    kOrEmpty,    // It is in the domain of the empty value.
    kEachAlone,  // Every node is a domain, whatever its label.
  };

  struct Key {
    Symbol label;
    Mode mode = Mode::kValue;

    bool operator==(const Key&) const = default;
  };

  static Domain domain(const Key& key, View<Labels, Name> node) {
    const Symbol* value = value_of(*node.get<Labels>(), key.label);
    if (key.mode == Mode::kEachAlone) return {node.get<Name>(), value != nullptr};
    if (value != nullptr) return {**value};
    return key.mode == Mode::kOrEmpty ? Domain{"", false} : Domain{};
  }
};

// As a tally's Eligibility.
struct EveryNode {
  using Key = NoKey;
  static Key key_in(const auto& /*tally*/) { return {}; }
  static bool refuses(Key /*none*/, View<> /*node*/) { return false; }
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
    if (marks == 0 || (resident.marks & marks) != 0) sum += resident.pods * count(resident);
  }
  return sum;
}

}  // namespace ecache::kube
