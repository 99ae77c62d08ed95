// Finds fields that are misspelt or wrongly indented, which a reader that only looks up keys would take for absent.
// A field that is merely unknown passes, since every release of Kubernetes adds some.
#pragma once

#include <optional>
#include <string_view>

#include "kube/field.hpp"

namespace ecache::kube {

// Throws BadField, also for an unknown field inside a scheduling rule. Nothing is a fault in an object that an API
// server has stored: the first unknown field inside a rule is returned instead, unless it is a pod that has its node.
std::optional<Field> check_shape(std::string_view kind, const Field& object);

// Whether the two differ by no more than case, punctuation and one slip of the fingers.
bool resembles(std::string_view typed, std::string_view meant);

}  // namespace ecache::kube
