#include "rules/objects/term.hpp"

namespace ecache::kube {

Interned<PodTerm> with_family(PodTerm term) {
  const auto take_exemptions = [&](const Selector& selector, bool of_namespace) {
    std::vector<Requirement> rest;
    for (const Requirement& r : *selector) {
      if (r.op == Operator::kDoesNotExist) {
        term.exemptions.push_back({of_namespace, r.key, std::nullopt});
      } else if (r.op == Operator::kNotIn) {
        for (const Symbol& value : r.values) term.exemptions.push_back({of_namespace, r.key, value});
      } else {
        rest.push_back(r);
      }
    }
    return Selector(std::move(rest));
  };
  PodTerm family = term;
  family.is_family = true;
  family.selector = take_exemptions(term.selector, false);
  family.namespace_selector = take_exemptions(term.namespace_selector, true);
  if (!term.exemptions.empty()) term.family = Interned(std::move(family));
  return Interned(std::move(term));
}

}  // namespace ecache::kube
