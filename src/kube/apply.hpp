// Which event each kind of object is.
#pragma once

#include "kube/object.hpp"
#include "rules/events.hpp"

namespace ecache::kube {

// For any object but a pod, which the core keeps track of itself.
void put_object(Edit& edit, const Object& object);

// Adds, changes or deletes the object, as one write. The scheduler keeps the pods itself.
Tick apply_to(auto& scheduler, const Object& object) {
  const PodPtr* pod = std::get_if<PodPtr>(&object.value);
  if (pod == nullptr) return scheduler.apply([&](Edit& edit) { put_object(edit, object); });
  return *pod ? scheduler.put(*pod) : scheduler.remove(object.name);
}

}  // namespace ecache::kube
