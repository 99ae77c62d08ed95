// Reads claims, volumes, storage classes, CSINodes and storage capacity.
#pragma once

#include "kube/manifests/admission.hpp"
#include "rules/objects/storage.hpp"

namespace ecache::kube {

// Of a Pod or a template. The pod has its name and its namespace already.
void read_volumes(const Field& volumes, Pod& pod);

Claim claim_in(const Field& object, const Admission& admission);
Volume volume_in(const Field& object);
StorageClass storage_class_in(const Field& object);
CsiNode csi_node_in(const Field& object);
// Of a CSIStorageCapacity. Its name is "namespace/name", which no PersistentVolume can have.
Volume pool_in(const Field& object);

}  // namespace ecache::kube
