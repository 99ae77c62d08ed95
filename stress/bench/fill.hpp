#pragma once

#include <vector>

#include "kube/apply.hpp"

namespace ecache::bench {

void fill(auto& target, const std::vector<kube::Object>& objects) {
  for (const kube::Object& object : objects) apply_to(target, object);
}

}  // namespace ecache::bench
