// A Deployment, ReplicaSet, StatefulSet, DaemonSet or Job that is not yet applied stands for the pods that its
// controller would create.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "kube/manifests/admission.hpp"
#include "kube/object.hpp"

namespace ecache::kube {

bool is_manifest(std::string_view kind, const Field& object);

// Calls `emit` with each pod, and with the owners and claims that go with them. `fixed` says that the controller would
// use exactly that name, and so adopt an object that has it. `nodes` are for a DaemonSet. Throws BadField.
void expand(std::string_view kind, const Field& object, const Admission& admission, const std::vector<Object>& nodes,
            const std::function<void(Object, bool fixed)>& emit);

}  // namespace ecache::kube
