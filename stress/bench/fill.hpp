#pragma once

#include <vector>

#include "kube/apply.hpp"

namespace ecache::bench {

// Puts the objects into a Scheduler or a Store.
void fill(auto& target, const std::vector<kube::Object>& objects) {
  for (const kube::Object& object : objects) {
    if (object.pod() != nullptr) {
      target.put(std::get<kube::PodPtr>(object.value));
    } else {
      target.apply([&](kube::Edit& edit) { put_object(edit, object); });
    }
  }
}

}  // namespace ecache::bench
