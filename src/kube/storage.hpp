// Reads claims, volumes, storage classes and storage capacity.
#pragma once

#include "kube/manifests/admission.hpp"
#include "rules/objects/storage.hpp"

namespace ecache::kube {

// Of a Pod or a template. The pod has its name and its namespace already.
void read_volumes(const Field& object, Pod& pod);

Claim claim_in(const Field& object, const Admission& admission);
Volume volume_in(const Field& object);
StorageClass storage_class_in(const Field& object);
Pool pool_in(const Field& object);

}  // namespace ecache::kube
