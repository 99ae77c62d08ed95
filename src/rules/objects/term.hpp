// A pod affinity or anti-affinity term, and the pods that it covers. A Service selects pods in the same way.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "rules/objects/labels.hpp"

namespace ecache::kube {

// A label that keeps a pod out of a term: a value of a NotIn, or the key of a DoesNotExist.
struct Exemption {
  bool of_namespace = false;
  Symbol key;
  std::optional<Symbol> value;

  bool operator==(const Exemption&) const = default;
};

struct PodTerm {
  enum class Kind : std::uint8_t { kAffinity, kAntiAffinity, kPreference, kService };

  Kind kind = Kind::kAffinity;
  int weight = 0;  // In the score of a pod that it covers. Negative for a preference to stay apart.
  Symbol topology;
  Selector selector;
  std::vector<Symbol> namespaces;
  bool selects_namespaces = false;
  Selector namespace_selector;

  // Each of a thousand tenants may have a term for "the pods of any tenant but mine", and then a thousand terms cover
  // each pod. Terms that differ only in whom they exempt are a family, and are counted together.
  std::vector<Exemption> exemptions{};
  Interned<PodTerm> family{};  // This term without its exemptions, if it has any.
  bool is_family = false;

  bool operator==(const PodTerm&) const = default;
};

// Works out the term's exemptions and its family.
Interned<PodTerm> with_family(PodTerm term);

// A term with no exemptions stands for itself.
// NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): every caller holds the term.
inline const Interned<PodTerm>& family_of(const Interned<PodTerm>& term) { return term->family ? term->family : term; }

// Where a namespace's labels are empty, it has just the one that every namespace gets.
inline LabelSet implied_labels(const Symbol& space) { return {{kNamespaceName, space}}; }

// Of a Pod or a Resident.
bool covers(const PodTerm& term, const auto& pod, const Interned<LabelSet>& space_labels) {
  if (!matches(term.selector, *pod.labels)) return false;
  if (contains(term.namespaces, pod.space)) return true;
  if (!term.namespace_selector) return term.selects_namespaces;
  if (!space_labels) return matches(term.namespace_selector, implied_labels(pod.space));
  return matches(term.namespace_selector, *space_labels);
}

}  // namespace ecache::kube
