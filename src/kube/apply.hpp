// Which event each kind of object is.
#pragma once

#include "kube/object.hpp"
#include "rules/events.hpp"

namespace ecache::kube {

// For any object but a pod, which the core keeps track of itself.
void put_object(Edit& edit, const Object& object);

}  // namespace ecache::kube
