// The base of the filters that refuse a pod on every node or on none. The key is the reason.
#pragma once

#include <optional>
#include <string>

#include "rules/facets.hpp"

namespace ecache::kube {

struct WholePod {
  using Key = Symbol;

  static bool refuses(const Key& /*reason*/, View<> /*node*/) { return true; }
  static std::string reason(const Key& reason, int /*bit*/) { return *reason; }
};

}  // namespace ecache::kube
