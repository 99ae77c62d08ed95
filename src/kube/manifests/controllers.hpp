// What each kind of controller makes of its workload: which pods stay, go and come, and how many at a time.
#pragma once

#include "kube/manifests/rollout.hpp"
#include "kube/manifests/workload.hpp"

namespace ecache::kube {

// No fewer than the pods that plan_rollout will make for it.
std::size_t most_pods(const Workload& workload, std::size_t nodes);

// Adds to the cluster the owners and claims that the pods need, and notes of what the plan leaves unexamined. Throws
// BadField.
Rollout::Plan plan_rollout(const Workload& workload, Cluster& cluster);

bool has_condition(const Field& object, std::string_view type, std::string_view status = "True");
// Of a field that is a number of pods, or a percentage of them.
std::int64_t share_of(std::int64_t pods, const Field& field, std::string_view fallback, bool round_up);

}  // namespace ecache::kube
