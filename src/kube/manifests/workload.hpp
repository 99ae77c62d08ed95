// A workload is an object that stands for pods: a Deployment, ReplicaSet, ReplicationController, StatefulSet, DaemonSet
// or Job, or any other kind with replicas and a pod template. This finds each in the input, with the pods that it has.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "kube/manifests/cluster.hpp"

namespace ecache::kube {

struct Workload {
  struct Owned {
    PodPtr pod;         // None, if it has finished.
    Field object;       // The Pod as it was read.
    const Item* maker;  // The ReplicaSet between the pod and the workload, if the input has it.
  };

  std::string space, name;
  const Item* wanted;          // What is to be applied.
  const Item* live = nullptr;  // What the cluster has now, if the input shows that apart.
  std::vector<Owned> pods{};
  mutable std::map<const Item*, bool> compared{};  // Whether each maker's template is the one that is wanted.

  Field spec() const { return wanted->object["spec"]; }
  // Whether the pod was made from the template that is wanted.
  bool is_current(const Owned& owned) const;
};

bool is_workload(const Item& item);

// Those that no other one controls, in the order of the input. The cluster has the input's pods. Throws InputError.
std::vector<Workload> find_workloads(const std::vector<Item>& items, Cluster& cluster);

}  // namespace ecache::kube
