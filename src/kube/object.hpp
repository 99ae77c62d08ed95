// A Kubernetes object, reduced to what scheduling needs.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "rules/objects/budget.hpp"
#include "rules/objects/pod.hpp"
#include "rules/objects/storage.hpp"

namespace ecache::kube {

struct Namespace {
  Interned<LabelSet> labels;

  bool operator==(const Namespace&) const = default;
};

struct Service {
  Selector selector;

  bool operator==(const Service&) const = default;
};

// A ReplicationController, ReplicaSet or StatefulSet.
struct Owner {
  Selector selector;

  bool operator==(const Owner&) const = default;
};

using PodPtr = std::shared_ptr<const Pod>;

// One that is deleted has the empty value of its kind. So has a pod that is finished, or terminating without a node.
struct Object {
  using Value = std::variant<PodPtr, std::optional<Node>, Namespace, Service, Owner, Claim, Interned<Volume>,
                             StorageClass, CsiDriver, Interned<CsiNode>, Attachment, Interned<Budget>>;

  std::string name;  // "name", "namespace/name" or, for an owner, "Kind/namespace/name".
  Value value;

  const Pod* pod() const { return value.index() == 0 ? std::get<PodPtr>(value).get() : nullptr; }
  bool pending() const { return pod() != nullptr && pod()->node.empty(); }

  Object deleted() const {
    return {name, std::visit([]<class T>(const T& /*value*/) { return Value(T{}); }, value)};
  }
};

}  // namespace ecache::kube
