// What each kind of controller makes of its workload: which pods stay, go and come, and how many at a time.
#pragma once

#include <string>
#include <vector>

#include "kube/manifests/rollout.hpp"
#include "kube/manifests/workload.hpp"

namespace ecache::kube {

// No fewer than the pods that plan_rollout will make for it.
std::size_t most_pods(const Workload& workload, std::size_t nodes);

// Adds to the cluster the owners and claims that the pods need, and to `notes` what the plan leaves unexamined.
// `nodes` are in the order of their names. Throws BadField.
Rollout::Plan plan_rollout(const Workload& workload, const std::vector<Object>& nodes, Cluster& cluster,
                           std::vector<std::string>& notes);

}  // namespace ecache::kube
