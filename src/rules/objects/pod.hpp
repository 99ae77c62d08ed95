// What the rules need of a Pod. Whatever is not here cannot split a class, and a change to it is no event.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/api.hpp"
#include "rules/objects/node.hpp"

namespace ecache::kube {

struct Toleration {
  Symbol key, value;
  bool any_value = false;
  Effect effect = Effect::kAny;

  bool operator==(const Toleration&) const = default;
};
using Tolerations = Many<Toleration>;

inline bool tolerates(const Tolerations& tolerations, const Taint& taint) {
  return std::ranges::any_of(*tolerations, [&](const Toleration& t) {
    return (t.effect == Effect::kAny || t.effect == taint.effect) && (!t.key || t.key == taint.key) &&
           (t.any_value || t.value == taint.value);
  });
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
};

struct Preference {
  int weight = 0;
  NodeTerm term;

  bool operator==(const Preference&) const = default;
};

// A pod affinity or anti-affinity term.
struct PodTerm {
  enum class Kind : std::uint8_t { kAffinity, kAntiAffinity, kPreference };

  Kind kind = Kind::kAffinity;
  int weight = 0;  // In the score of a pod that it covers. Negative for a preference to stay apart.
  Symbol topology;
  Selector selector;
  std::vector<Symbol> namespaces;
  bool selects_namespaces = false;
  Selector namespace_selector;

  bool operator==(const PodTerm&) const = default;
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
  Symbol hold;  // Why it may not be placed at all, if it may not.

  Compute request;
  Compute padded, padded_once_placed;  // With stand-ins for the requests that containers lack (SCORE-LEAST).
  Interned<Amounts> other_requests;
  Many<Port> ports;
  Many<Symbol> images;
  Many<Symbol> claims;     // As "namespace/name".
  Many<Symbol> ephemeral;  // Those of its claims that stand for generic ephemeral volumes.

  Tolerations tolerations;
  NodeTerms nodes;       // Required node affinity, with the node selector folded into each term.
  Many<Symbol> avoided;  // Nodes that have lately turned it down.
  Many<Preference> preferences;
  Many<Interned<PodTerm>> terms;
  Many<Constraint> constraints;

  bool operator==(const Pod&) const = default;
};

}  // namespace ecache::kube
