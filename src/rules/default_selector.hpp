// Which pods a pod spreads among if it has no constraints: those of its owner and its Services (SCORE-SPREAD).
#pragma once

#include <vector>

#include "rules/facets.hpp"

namespace ecache::kube {

using OwnersView = View<Services, Owners>;

inline Selector default_selector(const Pod& pod, OwnersView cluster) {
  const Selector& owner = pod.owner ? cluster.get<Owners>(pod.owner) : kEmpty<Selector>;
  std::vector<Requirement> all;
  for (const auto& [name, service] : cluster.get<Services>(pod.space)) {
    if (!matches(service, *pod.labels)) continue;
    std::ranges::copy_if(*service, std::back_inserter(all), [&](const Requirement& r) {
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
