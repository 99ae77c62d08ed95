// RULE-EXCLUSIVE: a ReadWriteOncePod claim serves one pod in the whole cluster.
#pragma once

#include <vector>

#include "rules/topology.hpp"

namespace ecache::kube {

// The pods that name a claim. They are counted by node, so that preemption can find the one to evict.
struct ClaimTally {
  struct WholeCluster {
    using Key = NoKey;
    static Domain domain(Key /*none*/, View<> /*node*/) { return {""}; }
  };

  using Key = Symbol;
  using Topology = WholeCluster;
  using Eligibility = EveryNode;
  static constexpr std::array kOptional{"Eligibility"};

  static int count(const Key& claim, View<NodeClaims, core::Placed> node) {
    if (!contains(node.get<NodeClaims>(), claim)) return 0;
    return std::ranges::count_if(whole(node.get<core::Placed>()), [&](const Pod& pod) {
      return contains(*pod.claims, claim) && !contains(*pod.ephemeral, claim);
    });
  }
};

struct Exclusive {
  static constexpr auto kName = "VolumeRestrictions";
  static constexpr std::array kReasons{
      "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another "
      "pod"};
  using Tally = ClaimTally;

  struct Term {
    Tally::Key tally;
    NoKey topology;

    bool operator==(const Term&) const = default;
  };
  using Key = std::vector<Term>;

  // It abstains unless a claim is taken, so replicas with a claim each are one class.
  static Key key(const Pod& pod, View<Claims, UsedClaims> cluster) {
    const auto exclusive = [&](const Symbol& claim) {
      if (contains(*pod.ephemeral, claim)) return false;  // kube-scheduler looks only at claims that pods name.
      return (cluster.get<Claims>(claim).need.access & Storage::kOnePod) != 0;
    };
    const auto taken = [&](const Term& term) { return contains(cluster.get<UsedClaims>(term.tally), Use::kNamed); };
    Key terms;
    for (const Symbol& claim : *pod.claims) {
      if (exclusive(claim)) terms.push_back({claim, {}});
    }
    return std::ranges::any_of(terms, taken) ? terms : Key();
  }

  static NoKey figure(const Term& /*term*/, const auto& /*totals*/) { return {}; }
  static bool refuses(NoKey /*figure*/, Place<int> node) { return node.sum > 0; }
};

}  // namespace ecache::kube
