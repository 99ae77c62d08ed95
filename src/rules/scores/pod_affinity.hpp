// SCORE-POD-AFFINITY: prefer or avoid other pods' domains, by the pod's terms and by theirs.
#pragma once

#include <vector>

#include "rules/pod_tally.hpp"

namespace ecache::kube {

struct PreferredPods {
  static constexpr auto kName = "InterPodAffinity";
  static constexpr int kWeight = 2;
  static constexpr std::array kOptional{"normalise"};
  using Tally = PodTally;

  struct Term {
    Tally::Key tally;
    ByLabel::Key topology;
    int weight;

    bool operator==(const Term&) const = default;
  };
  using Key = std::vector<Term>;

  static Key key(const Pod& pod, View<LiveTerms, LiveExemptions, Namespaces> cluster) {
    Key terms;
    for (const Interned<PodTerm>& term : *pod.terms) {
      if (term->kind != PodTerm::Kind::kPreference) continue;
      terms.push_back({Tally::covered_by({term}), {term->topology}, term->weight});
    }
    for (const Interned<PodTerm>& family : terms_covering(pod, cluster, &PodTerm::weight)) {
      // Replicas carry the term that covers them. Each term costs a pass over the nodes, so the two share a tally.
      auto shared = std::ranges::find_if(terms, [&](const Term& own) {
        return !own.tally.family && own.topology.label == family->topology && own.weight == family->weight;
      });
      if (shared == terms.end()) shared = terms.insert(shared, {{}, {family->topology}, family->weight});
      shared->tally = Tally::covering(pod, family, cluster, std::move(shared->tally));
    }
    return terms;
  }

  static int figure(const Term& term, const auto& /*totals*/) { return term.weight; }
  static double score(double weight, Place<int> node) { return node.labelled ? weight * node.sum : 0; }
  static double raw(const Key& /*terms*/, double sum) { return sum; }

  static std::uint8_t normalise(double raw, RangeOf<double> range) {
    return static_cast<int>(100 * ((raw - range.low) / std::max(range.high - range.low, 1.0)));
  }
};

}  // namespace ecache::kube
