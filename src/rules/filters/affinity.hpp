// RULE-AFFINITY: the pod goes where there is a pod that all its required terms cover.
#pragma once

#include <vector>

#include "rules/pod_tally.hpp"

namespace ecache::kube {

struct Affinity {
  static constexpr auto kName = "PodAffinity";
  static constexpr std::array kReasons{"node(s) didn't match pod affinity rules"};
  using Tally = PodTally;

  struct Term {
    Tally::Key tally;
    ByLabel::Key topology;
    bool covers_itself;

    bool operator==(const Term&) const = default;
  };
  using Key = std::vector<Term>;

  static Key key(const Pod& pod, View<Namespaces> cluster) {
    std::vector<Interned<PodTerm>> required;
    for (const Interned<PodTerm>& term : *pod.terms) {
      if (term->kind == PodTerm::Kind::kAffinity) required.push_back(term);
    }
    const bool itself =
        std::ranges::all_of(required, [&](const auto& term) { return covers_pod(*term, pod, cluster); });
    Key terms;
    for (const auto& term : required) terms.push_back({Tally::covered_by(required), {term->topology}, itself});
    return terms;
  }

  // How many partners a domain needs: none, for the first pod of a kind that keeps together.
  static int figure(const Term& term, const auto& totals) {
    return term.covers_itself && totals.all_terms_empty() ? 0 : 1;
  }

  static bool refuses(int needed, Place<int> node) { return !node.labelled || node.sum < needed; }
};

}  // namespace ecache::kube
