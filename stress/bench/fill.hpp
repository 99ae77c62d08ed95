#pragma once

#include <vector>

#include "kube/apply.hpp"

namespace ecache::bench {

// As kube::Engine::apply, for a Scheduler or a Store.
void apply_to(auto& target, const kube::Object& object) {
  if (object.pod() != nullptr) {
    target.put(std::get<kube::PodPtr>(object.value));
  } else if (std::holds_alternative<kube::PodPtr>(object.value)) {
    target.remove(object.name);
  } else {
    target.apply([&](kube::Edit& edit) { put_object(edit, object); });
  }
}

void fill(auto& target, const std::vector<kube::Object>& objects) {
  for (const kube::Object& object : objects) apply_to(target, object);
}

}  // namespace ecache::bench
