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
  std::string name{};       // Without the namespace.
};

// All but the uid.
Pod pod_in(const Field& object, const PodContext& context, const Admission& admission);

// `unknown` is what check_shape found in the object that the pod was read from.
void hold_for_unknown(const std::optional<Field>& unknown, const Field& object, Pod& pod);

// None, for a pod that is finished, or terminating without a node.
PodPtr counted_pod_in(const Field& object, const std::string& name, const Admission& admission);

// For a stored pod that cannot be read: whatever of it can be, held for the reason given. It never throws.
Pod stand_in_for(const Field& object, const std::string& name, const std::string& why);

// Its number is 0 if the port is not open on the host.
Port host_port_in(const Field& port, bool host_network);
Toleration toleration_in(const Field& toleration);
bool allows_preemption(const Field& policy);
Effect effect_in(const Field& effect);

}  // namespace ecache::kube
