// Reads a Pod, or the template of one.
#pragma once

#include <string>

#include "kube/manifests/admission.hpp"
#include "kube/object.hpp"

namespace ecache::kube {

// What does not come from the pod's own fields, as a controller adds it to a template.
struct PodContext {
  std::string space;
  LabelSet labels{};
  bool stored = false;      // It has passed through an API server, and so has had its admission.
  std::string pinned_to{};  // A node that takes the place of its required node affinity, as for a DaemonSet.
};

// All but the name and the uid.
Pod pod_in(const Field& object, const PodContext& context, const Admission& admission);

// None, for a pod that is finished, or terminating without a node.
PodPtr counted_pod_in(const Field& object, const std::string& name, const Admission& admission);

Toleration toleration_in(const Field& toleration);
Effect effect_in(const Field& effect);

}  // namespace ecache::kube
