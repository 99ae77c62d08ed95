// The tally behind pod affinity, in both directions: the pods that our terms cover, or that carry a term covering us.
#pragma once

#include <vector>

#include "rules/topology.hpp"

namespace ecache::kube {

// It looks the namespace up only if it must, since the pod's keys then depend on it.
bool covers_pod(const PodTerm& term, const Pod& pod, const auto& cluster) {
  if (!term.namespace_selector) return covers(term, pod, {});
  return covers(term, pod, cluster.template get<Namespaces>(pod.space));
}

struct PodTally {
  struct Key {
    std::vector<Interned<PodTerm>> all_of;  // Counts the pods that all of these cover, if there are any,
    std::uint64_t marks = 0;                // each of which has these marks,
    Interned<PodTerm> family{};             // plus how often pods carry a term of this family
    std::vector<Exemption> exemptions{};    // that has none of these.

    bool operator==(const Key&) const = default;
  };
  using Topology = ByLabel;
  using Index = PodIndex;
  using Eligibility = EveryNode;
  static constexpr std::array kOptional{"Index", "Eligibility", "topics"};

  static Key covered_by(const std::vector<Interned<PodTerm>>& all_of) {
    return {all_of, marks_of(all_of[0]->selector)};
  }

  // Adds to `key` the carried terms of the family that cover the pod. Of the pod's labels it keeps only those that some
  // live term exempts, for the rest would split its class.
  static Key covering(const Pod& pod, const Interned<PodTerm>& family, const auto& cluster, Key key) {
    key.family = family;
    if (!family->is_family) return key;
    const auto search = [&](const LabelSet& labels, bool of_namespace) {
      for (const auto& [name, value] : labels) {
        for (const Exemption& one : {Exemption{of_namespace, name, value}, {of_namespace, name, std::nullopt}}) {
          if (!cluster.template get<LiveExemptions>(exemption_in(family, one)).empty()) key.exemptions.push_back(one);
        }
      }
    };
    search(*pod.labels, false);
    const Interned<LabelSet>& labels = cluster.template get<Namespaces>(pod.space);
    // A namespace that the term lists is covered, whatever its namespace selector says.
    if (!contains(family->namespaces, pod.space)) search(labels ? *labels : implied_labels(pod.space), true);
    return key;
  }

  static std::vector<Topic> topics(const Key& key) {
    if (key.all_of.empty()) return {topic_of(key.family.hash())};
    std::vector<Topic> topics = anchors(key.all_of[0]->selector);
    if (key.family && !topics.empty()) topics.push_back(topic_of(key.family.hash()));  // None already means all.
    return topics;
  }

  static int count(const Key& key, View<Pods> node) {
    const auto covered = [&](const Resident& pod) {
      return std::ranges::all_of(key.all_of, [&](const auto& term) { return covers(*term, pod, pod.space_labels); });
    };
    const auto carried = [&](const Resident& pod) {
      return std::ranges::count_if(*pod.terms, [&](const Interned<PodTerm>& term) {
        return family_of(term) == key.family &&
               std::ranges::find_first_of(term->exemptions, key.exemptions) == term->exemptions.end();
      });
    };
    int sum = key.all_of.empty() ? 0 : count_pods(node.get<Pods>(), key.marks, covered);
    if (key.family) sum += count_pods(node.get<Pods>(), mark_of(topic_of(key.family.hash())), carried);
    return sum;
  }
};

// The live families that are `wanted` and cover this pod. Only those anchored on its labels or namespace can.
std::vector<Interned<PodTerm>> terms_covering(const Pod& pod, const auto& cluster, const auto& wanted) {
  std::vector<Interned<PodTerm>> found;
  const auto search = [&](Topic anchor) {
    for (const Interned<PodTerm>& term : cluster.template get<LiveTerms>(anchor)) {
      if (std::invoke(wanted, *term) && covers_pod(*term, pod, cluster) && !contains(found, term))
        found.push_back(term);
    }
  };
  search(kAnyTopic);
  search(Label{kNamespaceName, pod.space}.topic());
  for (const Label& label : *pod.labels) search(label.topic());
  std::ranges::sort(found, {}, &Interned<PodTerm>::hash);
  return found;
}

}  // namespace ecache::kube
