// Works out what a pod requests, from its containers (RULE-RESOURCES).
#pragma once

#include "kube/manifests/admission.hpp"

namespace ecache::kube {

Requests requests_in(const Field& mapping, std::size_t most = kMaxEntries);

// Adds the resources that `requests` lacks.
void fill(Requests& requests, const Requests& defaults);

// `defaults` are for containers that name no amount, and `overhead` for a pod that names none.
void read_requests(const Field& spec, const Field& status, const Requests& defaults, const Requests& overhead,
                   std::size_t most, Pod& pod);

inline bool is_sidecar(const Field& init_container) { return init_container["restartPolicy"].view() == "Always"; }

}  // namespace ecache::kube
