// A workload is an object that stands for pods: a Deployment, ReplicaSet, ReplicationController, StatefulSet, DaemonSet
// or Job, or any other kind with replicas and a pod template. This finds each in the input, with the pods that it has.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "kube/manifests/cluster.hpp"

namespace ecache::kube {

constexpr auto kWorkloadKinds = std::to_array<std::string_view>(
    {"Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet", "Job"});

struct Workload {
  struct Owned {
    PodPtr pod;         // None, if it has finished or is terminating.
    Field object;       // The Pod as it was read.
    const Item* maker;  // The ReplicaSet or ControllerRevision with its template, if the input has it.
  };

  std::string space, name;
  const Item* wanted;          // What is to be applied.
  const Item* live = nullptr;  // What the cluster has now, if the input shows that apart.
  std::vector<Owned> pods{};
  mutable std::map<const Item*, bool> compared{};  // Whether each maker's template is the one that is wanted.

  Field spec() const { return wanted->object["spec"]; }
  int active_pods() const;
  // Whether the pod was made from the template that is wanted.
  bool is_current(const Owned& owned) const;
};

// For an object that is not of a known kind.
bool is_custom_workload(const Item& item);

// Those that no other one controls, in the order of the input. `items` are all copies of workloads, and their
// ControllerRevisions. The cluster has the input's pods, and loses the workloads' terminating ones. Throws InputError.
std::vector<Workload> find_workloads(const std::vector<const Item*>& items, Cluster& cluster);

}  // namespace ecache::kube
