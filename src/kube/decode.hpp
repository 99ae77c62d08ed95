// Turns a Kubernetes object into an Object, with the API server's defaults applied.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kube/manifests/admission.hpp"
#include "kube/object.hpp"

namespace ecache::kube {

// Whether the object is of this kind in Kubernetes' own API group, and the kind matters to scheduling.
bool is_known(std::string_view kind, const Field& object);

// Of a known kind. Nothing, for one that only admission or a manifest's expansion reads. Throws BadField.
std::optional<Object> decode(std::string_view kind, const Field& object, const Admission& admission,
                             bool deleted = false);

// The message for a fault in an object: which object, which field, and why.
std::string describe(const BadField& fault, std::string_view kind, const Field& object);

// Whether it has passed through an API server, and so has had its admission.
bool is_stored(const Field& object);

// A name, or for an object that the API server is to name, its prefix.
std::string name_in(const Field& metadata);
std::string namespace_in(const Field& metadata);
std::int64_t created_in(const Field& metadata);  // One that is not yet applied is newer than all that are.

bool is_owner(std::string_view kind, std::string_view api_version);
std::string owner_name(std::string_view kind, std::string_view space, std::string_view name);

}  // namespace ecache::kube
