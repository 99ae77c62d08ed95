// Which pods a pod spreads among if it has no constraints: those of its owner and its Services (SCORE-SPREAD).
#pragma once

#include <vector>

#include "rules/pod_tally.hpp"

namespace ecache::kube {

using OwnersView = View<LiveTerms, Namespaces, Owners>;

inline Selector default_selector(const Pod& pod, OwnersView cluster) {
  const Selector& owner = pod.owner ? cluster.get<Owners>(pod.owner) : kEmpty<Selector>;
  std::vector<Requirement> all;
  const auto is_service = [](const PodTerm& term) { return term.kind == PodTerm::Kind::kService; };
  for (const Interned<PodTerm>& service : terms_covering(pod, cluster, is_service)) {
    std::ranges::copy_if(*service->selector, std::back_inserter(all), [&](const Requirement& r) {
      const bool replaced = pod.owner->starts_with("ReplicationController/") &&
                            std::ranges::find(*owner, r.key, &Requirement::key) != owner->end();
      return !replaced && !contains(*owner, r) && !contains(all, r);
    });
  }
  if (all.empty()) return owner;
  all.insert(all.begin(), owner->begin(), owner->end());
  return Selector(std::move(all));
}

}  // namespace ecache::kube
