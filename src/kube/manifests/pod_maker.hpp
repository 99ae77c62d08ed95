// Makes pods from a template, with the names, labels and claims that their controller would give them.
#pragma once

#include <deque>
#include <string>

#include "kube/manifests/workload.hpp"
#include "kube/pod.hpp"

namespace ecache::kube {

struct PodMaker {
  const Workload& workload;
  Field from;       // The template.
  LabelSet labels;  // That the controller adds to every pod.
  Symbol owner;
  Cluster& cluster;

  // With `index_label`, each gets that label with its own number.
  std::deque<PodPtr> replicas(std::int64_t count, std::string_view index_label = "") const;
  PodPtr stateful(std::int64_t ordinal) const;
  PodPtr daemon(const std::string& node) const;
  Pod daemon_before_admission() const;

  // Matches the pods that it makes, and no others.
  Selector selector() const;
  // Pods that each have labels of their own cost as much as if they were written out.
  void check_size(std::int64_t count) const;

  Pod read(const std::string& name, const LabelSet& own_labels = {}, const std::string& pinned_to = "") const;
  PodPtr finish(Pod pod) const;
};

// A pod that names its node goes past the scheduler, but the node's kubelet may turn it away. This gives the pending
// pod that fits if the kubelet would take it, and keeps the real one in Cluster::self_placed.
PodPtr ask_kubelet(const PodPtr& pod, Cluster& cluster);

}  // namespace ecache::kube
