// What the controllers of storage do without waiting for a scheduler.
#pragma once

#include "kube/manifests/cluster.hpp"

namespace ecache::kube {

// Makes a claim for each generic ephemeral volume of a pod. `object` is the Pod or template that it was read from.
void add_ephemeral_claims(const Field& object, const Pod& pod, const Item& from, Cluster& cluster);

// Binds each new claim that does not wait for its first consumer: to a volume that suits it, or to one that its class's
// provisioner makes. A stored claim has had its chance, and stays as it is.
void bind_new_claims(Cluster& cluster);

}  // namespace ecache::kube
