// The tally behind pod affinity, in both directions: the pods that our terms cover, or that carry a term covering us.
#pragma once

#include <vector>

#include "rules/topology.hpp"

namespace ecache::kube {

// A namespace that has no Namespace object still has the label that every namespace gets.
inline LabelSet implied_labels(const Symbol& space) { return {{kNamespaceName, space}}; }

inline bool covers(const PodTerm& term, const Pod& pod, const auto& cluster) {
  if (!matches(term.selector, *pod.labels)) return false;
  if (contains(term.namespaces, pod.space)) return true;
  if (!term.selects_namespaces || !term.namespace_selector) return term.selects_namespaces;
  const Interned<LabelSet>& labels = cluster.template get<Namespaces>(pod.space);
  return matches(term.namespace_selector, labels ? *labels : implied_labels(pod.space));
}

// A term, with what it needs of the Namespaces looked up, so that counting reads nothing but the node.
struct Cover {
  Interned<PodTerm> term;
  std::vector<Symbol> exceptions;  // Where the term's namespace selector disagrees with what the name implies.

  bool operator==(const Cover&) const = default;

  static Cover of(const Interned<PodTerm>& term, const auto& cluster) {
    Cover cover{term, {}};
    if (!term->namespace_selector) return cover;
    cluster.template for_each<Namespaces>([&](const Symbol& space, const Interned<LabelSet>& labels) {
      if (matches(term->namespace_selector, *labels) != cover.implied(space)) cover.exceptions.push_back(space);
    });
    std::ranges::sort(cover.exceptions, {}, &Symbol::operator*);
    return cover;
  }

  // Of a Pod or a Resident.
  bool covers(const auto& pod) const {
    return matches(term->selector, *pod.labels) &&
           (contains(term->namespaces, pod.space) ||
            (term->selects_namespaces && implied(pod.space) != contains(exceptions, pod.space)));
  }
  bool implied(const Symbol& space) const { return matches(term->namespace_selector, implied_labels(space)); }
};

struct PodTally {
  struct Key {
    std::vector<Cover> all_of;  // Counts the pods that all of these cover,
    Interned<PodTerm> carried;  // or else how often pods carry this.
    std::uint64_t marks = 0;

    bool operator==(const Key&) const = default;
  };
  using Topology = ByLabel;
  using Index = PodIndex;
  using Eligibility = EveryNode;
  static constexpr std::array kOptional{"Index", "Eligibility", "topics"};

  static Key covered_by(std::vector<Cover> all_of) { return marked({std::move(all_of), {}}); }
  static Key carrying(const Interned<PodTerm>& term) { return marked({{}, term}); }

  static std::vector<Topic> topics(const Key& key) {
    return key.carried ? std::vector{topic_of(key.carried.hash())} : anchors(key.all_of[0].term->selector);
  }

  static int count(const Key& key, View<Pods> node) {
    return count_pods(node.get<Pods>(), key.marks, [&](const Resident& pod) -> int {
      if (key.carried) return static_cast<int>(std::ranges::count(*pod.terms, key.carried));
      return std::ranges::all_of(key.all_of, [&](const Cover& cover) { return cover.covers(pod); });
    });
  }

 private:
  static Key marked(Key key) {
    key.marks = marks_of(topics(key));
    return key;
  }
};

// The placed pods' terms that are `wanted` and cover this pod. Only those anchored on its labels or namespace can.
std::vector<Interned<PodTerm>> terms_covering(const Pod& pod, const auto& cluster, const auto& wanted) {
  std::vector<Interned<PodTerm>> found;
  const auto search = [&](Topic anchor) {
    for (const Interned<PodTerm>& term : cluster.template get<LiveTerms>(anchor)) {
      if (std::invoke(wanted, *term) && covers(*term, pod, cluster) && !contains(found, term)) found.push_back(term);
    }
  };
  search(kAnyTopic);
  search(Label{kNamespaceName, pod.space}.topic());
  for (const Label& label : *pod.labels) search(label.topic());
  std::ranges::sort(found, {}, &Interned<PodTerm>::hash);
  return found;
}

}  // namespace ecache::kube
