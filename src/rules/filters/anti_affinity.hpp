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
    bool has_own_terms = true;  // The pod has some required affinity or anti-affinity.

    bool operator==(const Term&) const = default;
  };
  using Key = std::vector<Term>;

  // Whether the rule applies. kube-scheduler skips it for a pod that has no terms and that no placed pod repels, and so
  // lets such a pod in beside a nominee that would (NOMINATE-ROOM).
  static bool figure(const Term& term, const auto& totals) { return term.has_own_terms || !totals.were_all_empty(); }
  static bool refuses(bool applies, Place<int> node) { return applies && node.labelled && node.sum > 0; }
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
    const auto required = [](const Interned<PodTerm>& term) { return term->kind != PodTerm::Kind::kPreference; };
    Key terms;
    for (const Interned<PodTerm>& family : terms_covering(pod, cluster, repels))
      terms.push_back(
          {Tally::covering(pod, family, cluster, {}), {family->topology}, std::ranges::any_of(*pod.terms, required)});
    return terms;
  }
};

}  // namespace ecache::kube
