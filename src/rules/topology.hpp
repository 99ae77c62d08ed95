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

// The marks of the labels that all which the selector matches must have.
inline std::uint64_t marks_of(const Selector& selector) {
  std::uint64_t marks = 0;
  for (const Requirement& r : *selector) {
    if (r.op == Operator::kIn && r.values.size() == 1) marks |= mark_of(Label{r.key, r.values[0]}.topic());
  }
  return marks;
}

// Sums `count` over the pods that have all the marks.
int count_pods(const std::vector<Alike>& pods, std::uint64_t marks, const auto& count) {
  int sum = 0;
  for (const Alike& alike : pods) {
    if ((alike.marks & marks) == marks) sum += alike.pods * count(*alike.resident);
  }
  return sum;
}

}  // namespace ecache::kube
