// RULE-ANTI-AFFINITY and RULE-REPELLED: a required anti-affinity term keeps two pods apart, whichever carries it.
#pragma once

#include <vector>

#include "rules/pod_tally.hpp"

namespace ecache::kube {

// Refuses the domains in which any of its tallies counts a pod.
struct KeepsApart {
  using Tally = PodTally;
  using Narrow = List<Shrank<Pods>>;
  static constexpr std::array kOptional{"Narrow"};

  struct Term {
    Tally::Key tally;
    ByLabel::Key topology;

    bool operator==(const Term&) const = default;
  };
  using Key = std::vector<Term>;

  static NoKey figure(const Term& /*term*/, const auto& /*totals*/) { return {}; }
  static bool refuses(NoKey /*figure*/, Place<int> node) { return node.labelled && node.sum > 0; }
  static bool repels(const PodTerm& term) { return term.kind == PodTerm::Kind::kAntiAffinity; }
};

struct AntiAffinity : KeepsApart {
  static constexpr auto kName = "PodAntiAffinity";
  static constexpr std::array kReasons{"node(s) didn't match pod anti-affinity rules"};

  static Key key(const Pod& pod) {
    Key terms;
    for (const Interned<PodTerm>& term : *pod.terms) {
      if (repels(*term)) terms.push_back({Tally::covered_by({term}), {term->topology}});
    }
    return terms;
  }
};

struct Repelled : KeepsApart {
  static constexpr auto kName = "ExistingAntiAffinity";
  static constexpr std::array kReasons{"node(s) didn't satisfy existing pods anti-affinity rules"};

  static Key key(const Pod& pod, View<LiveTerms, LiveExemptions, Namespaces> cluster) {
    Key terms;
    for (const Interned<PodTerm>& family : terms_covering(pod, cluster, repels))
      terms.push_back({Tally::covering(pod, family, cluster, {}), {family->topology}});
    return terms;
  }
};

}  // namespace ecache::kube
