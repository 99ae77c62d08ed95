// What the rules need of a Pod. Whatever is not here cannot split a class, and a change to it is no event.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/api.hpp"
#include "rules/objects/node.hpp"
#include "rules/objects/plugins.hpp"
#include "rules/objects/term.hpp"

namespace ecache::kube {

struct Toleration {
  Symbol key, value;
  bool any_value = false;
  Effect effect = Effect::kAny;

  bool operator==(const Toleration&) const = default;
};
using Tolerations = Many<Toleration>;  // In the order of their keys' hashes: see in_order().

inline std::size_t key_hash(const Toleration& toleration) { return toleration.key.hash(); }

inline Tolerations in_order(std::vector<Toleration> tolerations) {
  std::ranges::sort(tolerations, {}, key_hash);
  return Tolerations(std::move(tolerations));
}

// Only a toleration that has the taint's key can match it, or one that has no key.
inline bool tolerates(const Tolerations& tolerations, const Taint& taint) {
  const auto any_with = [&](const Symbol& key) {
    return std::ranges::any_of(std::ranges::equal_range(*tolerations, key.hash(), {}, key_hash), [&](const auto& t) {
      return t.key == key && (t.effect == Effect::kAny || t.effect == taint.effect) &&
             (t.any_value || t.value == taint.value);
    });
  };
  return any_with(taint.key) || any_with({});
}

inline bool barred(const Tolerations& tolerations, const Many<Taint>& taints) {
  return std::ranges::any_of(*taints, [&](const Taint& taint) {
    return taint.effect != Effect::kPreferNoSchedule && !tolerates(tolerations, taint);
  });
}

struct Port {
  std::int32_t number = 0;
  int protocol = 0;
  Symbol address;  // None means all.

  bool operator==(const Port&) const = default;
  auto order() const { return std::tie(number, protocol, *address); }
};

struct Preference {
  int weight = 0;
  NodeTerm term;

  bool operator==(const Preference&) const = default;
};

struct Constraint {
  bool hard = false;
  Symbol topology;
  Selector selector;
  int max_skew = 1, min_domains = 1;
  bool honours_affinity = true, honours_taints = false;

  bool operator==(const Constraint&) const = default;
};

struct Pod : PodBase {
  Symbol space;  // Its namespace.
  Interned<LabelSet> labels;
  Symbol owner;  // Its controller, as "Kind/namespace/name".
  bool terminating = false;
  Symbol hold;                // Why it may not be placed at all, if it may not.
  Interned<Plugins> plugins;  // Its profile.
  bool preempts = true;
  bool preempted = false;            // It is terminating, because a scheduler has evicted it.
  std::int64_t started = INT64_MAX;  // One that has not is the newest.

  Compute request;
  Compute padded, padded_once_placed;  // With stand-ins for the requests that containers lack (SCORE-LEAST).
  Interned<Amounts> other_requests;
  Many<Port> ports;
  Many<Symbol> images;
  Many<Symbol> claims;     // As "namespace/name".
  Many<Symbol> ephemeral;  // Those of its claims that stand for generic ephemeral volumes.

  Tolerations tolerations;
  Selector node_selector;
  NodeTerms nodes;       // Required node affinity.
  Many<Symbol> avoided;  // Nodes that have lately turned it down.
  Many<Preference> preferences;
  Many<Interned<PodTerm>> terms;
  Many<Constraint> constraints;

  bool operator==(const Pod&) const = default;
};

// The nodes that a pod asks for.
struct WantedNodes {
  Selector selector;
  NodeTerms terms;

  bool operator==(const WantedNodes&) const = default;
  static WantedNodes by(const Pod& pod) { return {pod.node_selector, pod.nodes}; }
  bool include(const LabelSet& labels, const std::string& name) const {
    return matches(selector, labels) && admits(terms, labels, name);
  }
};

}  // namespace ecache::kube
