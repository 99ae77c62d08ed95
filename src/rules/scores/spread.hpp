// SCORE-SPREAD: prefer the domains with the fewest pods of the kind, by the pod's constraints or the default ones.
#pragma once

#include <cmath>
#include <vector>

#include "rules/default_selector.hpp"
#include "rules/scores/percent.hpp"
#include "rules/spread_tally.hpp"

namespace ecache::kube {

// A node that is not eligible is not ranked. Usually it is not feasible either, unless it lacks a label. But under a
// lenient profile it may be, and then it must be ranked. So there, one that has the labels is eligible and counts 0.
struct SoftSpreadTally : SpreadTally {
  static int count(const Key& key, View<Pods, Labels, Taints, Name> node) {
    if (key.uncounted &&
        Eligibility::leaves_out(*key.uncounted, *node.get<Labels>(), node.get<Taints>(), node.get<Name>()))
      return 0;
    return count_among(node.get<Pods>(), key);
  }

  static Key of(const Pod& pod, const Constraint& constraint) {
    Key key = SpreadTally::of(pod, constraint);
    if (!pod.plugins->lenient) return key;
    // A host is scored by its own pods, whether or not it is eligible.
    if (constraint.topology != kHostname) key.uncounted = Interned(key.eligibility);
    key.eligibility = {.labels = key.eligibility.labels, .nodes = {}, .tolerations = {}};
    return key;
  }
};

struct EvenSpread {
  static constexpr auto kName = "PodTopologySpread";
  static constexpr int kWeight = 2;
  static constexpr std::array kOptional{"normalise"};
  using Tally = SoftSpreadTally;

  struct Term {
    Tally::Key tally;
    ByLabel::Key topology;
    int max_skew;

    bool operator==(const Term&) const = default;
  };
  using Key = std::vector<Term>;

  static Key key(const Pod& pod, OwnersView cluster) {
    Key terms;
    for (const Constraint& c : *pod.constraints) {
      if (!c.hard) terms.push_back({Tally::of(pod, c), topology(c.topology), c.max_skew});
    }
    if (pod.constraints) return terms;
    if (const Selector selector = default_selector(pod, cluster)) {
      const Tally::Key by_host = Tally::of(pod, {.topology = kHostname, .selector = selector});
      const Tally::Key by_zone =
          pod.plugins->lenient ? Tally::of(pod, {.topology = kZone, .selector = selector}) : by_host;
      terms = {{by_host, topology(kHostname), 3}, {by_zone, topology(kZone), 5}};
    }
    return terms;
  }

  struct Line {
    double slope, offset;

    bool operator==(const Line&) const = default;
  };

  // A pod weighs more where there are more domains, or a host, being small, would always count for less than a zone.
  static Line figure(const Term& term, const auto& totals) {
    return {std::log(totals.feasible_domains() + 2), term.max_skew - 1.0};
  }

  static double score(Line line, Place<int> node) {
    if (!node.counted) return kUnranked;
    return node.labelled ? node.sum * line.slope + line.offset : 0;
  }

  static double raw(const Key& /*terms*/, double sum) { return rounded(sum); }

  static std::uint8_t normalise(double raw, RangeOf<double> range) {
    const double whole = std::max(range.high, 1.0);
    return percent(whole - (raw - range.low), whole);
  }

 private:
  static ByLabel::Key topology(const Symbol& label) {
    return {label, label == kHostname ? ByLabel::Mode::kEachAlone : ByLabel::Mode::kOrEmpty};
  }
};

}  // namespace ecache::kube
