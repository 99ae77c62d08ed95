// The tally behind topology spreading: matching pods, on the nodes that are eligible.
#pragma once

#include <vector>

#include "rules/topology.hpp"

namespace ecache::kube {

struct SpreadTally {
  struct Key {
    Symbol space;
    Selector selector;
    std::uint64_t marks = 0;
    // An eligible node has all these labels, is admitted by these terms, and is not barred by its taints.
    std::vector<Symbol> labels;
    NodeTerms nodes;
    bool honours_taints = false;
    Tolerations tolerations;

    bool operator==(const Key&) const = default;
  };
  using Topology = ByLabel;

  static Key of(const Pod& pod, const Constraint& constraint) {
    std::vector<Symbol> labels;
    for (const Constraint& other : *pod.constraints) {
      if (other.hard == constraint.hard) labels.push_back(other.topology);
    }
    return {.space = pod.space,
            .selector = constraint.selector,
            .marks = marks_of(anchors(constraint.selector)),
            .labels = std::move(labels),
            .nodes = constraint.honours_affinity ? pod.nodes : NodeTerms(),
            .honours_taints = constraint.honours_taints,
            .tolerations = constraint.honours_taints ? pod.tolerations : Tolerations()};
  }

  static std::vector<Topic> topics(const Key& key) { return anchors(key.selector); }

  static int count(const Key& key, View<Pods, Labels, Taints, Name> node) {
    const LabelSet& labels = *node.get<Labels>();
    if (std::ranges::any_of(key.labels, [&](const Symbol& label) { return value_of(labels, label) == nullptr; }) ||
        !admits(key.nodes, labels, node.get<Name>()) ||
        (key.honours_taints && barred(key.tolerations, node.get<Taints>()))) {
      return kNotCounted;
    }
    return count_pods(node.get<Pods>(), key.marks, [&](const Pod& pod) {
      return key.selector && pod.space == key.space && !pod.terminating && matches(key.selector, *pod.labels);
    });
  }
};

}  // namespace ecache::kube
