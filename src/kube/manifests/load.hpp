// Reads files and folders into one cluster, and applies the manifests among them to it. The order of the objects
// matters only as the pending pods' input order.
#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "kube/configuration.hpp"
#include "kube/manifests/rollout.hpp"

namespace ecache::kube {

struct Input {
  std::vector<Object> objects;                // Once each controller has taken its first step.
  std::list<Rollout> rollouts;                // Those that have more to take.
  std::map<std::string, PodPtr> self_placed;  // Pods that name their node, each to replace the stand-in of its name.
  std::vector<std::string> notes;             // For the user: what was read, and what was not examined.
  std::string budget_fault;                   // What is wrong with the disruption budgets. Only preemption needs them.
  std::size_t bytes = 0;
};

// Throws InputError.
Input load(const std::vector<std::string>& paths, const Configuration& configuration = {});

}  // namespace ecache::kube
