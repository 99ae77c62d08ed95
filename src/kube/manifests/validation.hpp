// Finds what keeps a well-formed pod from ever running. Each check throws BadField for the first fault that it finds.
#pragma once

#include "kube/manifests/admission.hpp"

namespace ecache::kube {

// Whether the API server would create the pod, once admission has added to its demands.
void validate(const Field& object, const Pod& pod, const Demands& demands, const Admission& admission);

// The API server lets any value into a preferred node term, and kube-scheduler then fails to score the pod.
void validate_preferences(const Field& preferences);

}  // namespace ecache::kube
