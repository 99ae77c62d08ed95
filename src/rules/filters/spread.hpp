// RULE-SPREAD: no domain may get more than maxSkew ahead of the emptiest.
#pragma once

#include <vector>

#include "rules/spread_tally.hpp"

namespace ecache::kube {

struct Spread {
  static constexpr auto kName = "PodTopologySpread";
  static constexpr std::array kReasons{"node(s) didn't match pod topology spread constraints (missing required label)",
                                       "node(s) didn't match pod topology spread constraints"};
  static constexpr std::uint8_t kUnlabelled = 1, kSkewed = 2;
  using Tally = SpreadTally;

  struct Term {
    Tally::Key tally;
    ByLabel::Key topology;
    int room;  // maxSkew, less one if the pod itself counts.
    int min_domains;

    bool operator==(const Term&) const = default;
  };
  using Key = std::vector<Term>;

  static Key key(const Pod& pod) {
    Key terms;
    for (const Constraint& c : *pod.constraints) {
      if (c.hard)
        terms.push_back({Tally::of(pod, c), ByLabel::Key{c.topology},
                         c.max_skew - (matches(c.selector, *pod.labels) ? 1 : 0), c.min_domains});
    }
    return terms;
  }

  // The most that a domain may count, before the pod joins it.
  static std::int64_t figure(const Term& term, const auto& totals) {
    return std::int64_t{term.room} + (totals.domains() < term.min_domains ? 0 : totals.least());
  }

  static std::uint8_t refuses(std::int64_t most, Place<int> node) {
    if (!node.labelled) return kUnlabelled;
    return node.sum > most ? kSkewed : 0;
  }
};

}  // namespace ecache::kube
