// The input's PodDisruptionBudgets, each with the status that it would have once the manifests are applied.
#pragma once

#include <vector>

#include "kube/manifests/cluster.hpp"

namespace ecache::kube {

// `items` are all copies of budgets, and the cluster has the input's pods. Throws InputError.
void add_budgets(const std::vector<const Item*>& items, Cluster& cluster);

}  // namespace ecache::kube
