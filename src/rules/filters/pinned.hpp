// RULE-PINNED: a pod whose every node term names nodes is tried on those alone.
#pragma once

#include <vector>

#include "rules/whole_pod.hpp"

namespace ecache::kube {

struct Pinned {
  static constexpr auto kName = "Pinned";
  static constexpr std::array kReasons{"node(s) didn't satisfy plugin(s) [NodeAffinity]"};
  static constexpr std::array kOptional{"only_node"};
  using Key = std::vector<Symbol>;

  static std::optional<Key> key(const Pod& pod) {
    if (!pod.nodes) return std::nullopt;
    Key names;
    for (const NodeTerm& term : *pod.nodes) {
      const auto first = std::ranges::find(*term.fields, Operator::kIn, &Requirement::op);
      if (first == term.fields->end()) return std::nullopt;
      for (const Symbol& name : first->values) {
        const auto agrees = [&](const Requirement& field) { return field.op != Operator::kIn || field.holds(&name); };
        if (std::ranges::all_of(*term.fields, agrees)) names.push_back(name);
      }
    }
    return names;
  }

  static std::string only_node(const Key& names) { return names.size() == 1 ? *names[0] : ""; }

  static bool refuses(const Key& names, View<Name> node) {
    return std::ranges::none_of(names, [&](const Symbol& name) { return *name == node.get<Name>(); });
  }
};

struct PinnedToNone : WholePod {
  static constexpr auto kName = "PinnedToNone";

  static std::optional<Key> key(const Pod& pod) {
    const auto names = Pinned::key(pod);
    return names && names->empty() ? std::optional(symbol("pod affinity terms conflict")) : std::nullopt;
  }
};

}  // namespace ecache::kube
