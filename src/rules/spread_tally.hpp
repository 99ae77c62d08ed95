// The tally behind topology spreading: matching pods, on the nodes that are eligible.
#pragma once

#include <vector>

#include "rules/topology.hpp"

namespace ecache::kube {

// A node is eligible if it has all these labels, is among the wanted nodes, and is not barred by its taints.
struct SpreadEligibility {
  struct Key {
    std::vector<Symbol> labels;
    WantedNodes nodes;
    bool honours_taints = false;
    Tolerations tolerations;

    bool operator==(const Key&) const = default;
  };

  static Key key_in(const auto& tally) { return tally.eligibility; }

  static bool refuses(const Key& key, View<Labels, Taints, Name> node) {
    return leaves_out(key, *node.get<Labels>(), node.get<Taints>(), node.get<Name>());
  }

  static bool leaves_out(const Key& key, const LabelSet& labels, const Many<Taint>& taints, const std::string& name) {
    if (std::ranges::any_of(key.labels, [&](const Symbol& label) { return value_of(labels, label) == nullptr; }))
      return true;
    return !key.nodes.include(labels, name) || (key.honours_taints && barred(key.tolerations, taints));
  }
};

struct SpreadTally {
  using Topology = ByLabel;
  using Index = PodIndex;
  using Eligibility = SpreadEligibility;
  static constexpr std::array kOptional{"Index", "Eligibility", "topics"};

  struct Key {
    Symbol space;
    Selector selector;
    std::uint64_t marks = 0;
    Eligibility::Key eligibility;
    Interned<Eligibility::Key> uncounted{};  // For SoftSpreadTally: the nodes that this refuses count 0.

    bool operator==(const Key&) const = default;
  };

  static Key of(const Pod& pod, const Constraint& constraint) {
    std::vector<Symbol> labels;
    for (const Constraint& other : *pod.constraints) {
      if (other.hard == constraint.hard) labels.push_back(other.topology);
    }
    Eligibility::Key eligibility{.labels = std::move(labels),
                                 .nodes = constraint.honours_affinity ? WantedNodes::by(pod) : WantedNodes(),
                                 .honours_taints = constraint.honours_taints,
                                 .tolerations = constraint.honours_taints ? pod.tolerations : Tolerations()};
    return {pod.space, constraint.selector, marks_of(constraint.selector), std::move(eligibility)};
  }

  static std::vector<Topic> topics(const Key& key) { return anchors(key.selector); }

  static int count(const Key& key, View<Pods> node) { return count_among(node.get<Pods>(), key); }

  static int count_among(const std::vector<Alike>& pods, const Key& key) {
    return count_pods(pods, key.marks, [&](const Resident& pod) {
      return key.selector && pod.space == key.space && !pod.terminating && matches(key.selector, *pod.labels);
    });
  }
};

}  // namespace ecache::kube
