// Labels, and the selectors that match them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "rules/objects/interned.hpp"

namespace ecache::kube {

inline const Symbol kHostname = symbol("kubernetes.io/hostname");
inline const Symbol kZone = symbol("topology.kubernetes.io/zone");
inline const Symbol kNamespaceName = symbol("kubernetes.io/metadata.name");

struct Label {
  Symbol key, value;

  bool operator==(const Label&) const = default;
  Topic topic() const { return topic_of(mix(mix(0, key.hash()), value.hash())); }
};
using LabelSet = std::vector<Label>;  // In the order of the keys.

inline const Symbol* value_of(const LabelSet& labels, const Symbol& key) {
  const auto found = std::ranges::find(labels, key, &Label::key);
  return found == labels.end() ? nullptr : &found->value;
}

enum class Operator : std::uint8_t { kIn, kNotIn, kExists, kDoesNotExist, kGt, kLt };

struct Requirement {
  Symbol key;
  Operator op = Operator::kIn;
  std::vector<Symbol> values;

  bool operator==(const Requirement&) const = default;
  bool holds(const Symbol* value) const;
};

// All of its requirements, so an empty one matches everything.
using Selector = Many<Requirement>;

// For a selector that is absent.
inline Selector match_nothing() { return Selector({Requirement{}}); }

inline bool matches(const Selector& selector, const LabelSet& labels) {
  return std::ranges::all_of(*selector, [&](const Requirement& r) { return r.holds(value_of(labels, r.key)); });
}

// The topics of some labels, one of which is on whatever the selector matches. None, if it has no such labels.
std::vector<Topic> anchors(const Selector& selector);

struct NodeTerm {
  Selector labels;
  Selector fields;  // Of metadata.name.

  bool operator==(const NodeTerm&) const = default;
  bool holds(const LabelSet& node_labels, const std::string& node_name) const;
};

// One of its terms, if it has any.
using NodeTerms = Many<NodeTerm>;

inline bool admits(const NodeTerms& terms, const LabelSet& labels, const std::string& name) {
  return !terms || std::ranges::any_of(*terms, [&](const NodeTerm& term) { return term.holds(labels, name); });
}

std::optional<std::int64_t> whole_number(std::string_view text);

}  // namespace ecache::kube
