// Reads claims, volumes and storage classes.
#pragma once

#include "kube/admission.hpp"
#include "rules/objects/storage.hpp"

namespace ecache::kube {

Claim claim_in(const Field& object, const Admission& admission);
Volume volume_in(const Field& object);
StorageClass storage_class_in(const Field& object);

}  // namespace ecache::kube
