// Works out what a pod requests, from its containers (RULE-RESOURCES).
#pragma once

#include <map>
#include <string>
#include <vector>

#include "kube/field.hpp"
#include "rules/objects/pod.hpp"

namespace ecache::kube {

using Requests = std::map<std::string, Milli>;  // By resource.

// What a container asks for, or a pod as a whole.
struct Demand {
  Field owner, field;  // The container or the pod's spec, and its `resources`.
  Requests requests, limits;
  bool init = false;
  bool runs_throughout = true;  // Not so an init container, unless it is a sidecar.
};

struct Demands {
  Demand pod_level;
  std::vector<Demand> containers;  // In the order in which they start.
};

Requests requests_in(const Field& mapping, std::size_t most = kMaxEntries);

// Adds the resources that `requests` lacks.
void fill(Requests& requests, const Requests& defaults);

// With the defaults that the API server applies before admission. No list may have more than `most` entries.
Demands demands_in(const Field& spec, std::size_t most);

// The most that the containers need at any one time, in requests or in limits. One that names no amount of a
// resource counts with its stand-in.
Requests peak(const std::vector<Demand>& containers, Requests Demand::* part, const Requests& stand_ins = {});

// `overhead` is for a pod that names none. The demands of containers that are being resized are updated.
void read_requests(Demands& demands, const Field& status, const Requests& overhead, Pod& pod);

inline bool is_sidecar(const Field& init_container) { return init_container["restartPolicy"].view() == "Always"; }

// As a device plugin offers, like nvidia.com/gpu.
inline bool is_extended(std::string_view resource) {
  return resource.find('/') != std::string_view::npos && resource.find("kubernetes.io/") == std::string_view::npos;
}

}  // namespace ecache::kube
