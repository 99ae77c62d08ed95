// Reads labels, and the three ways that Kubernetes has of selecting by them.
#pragma once

#include <vector>

#include "kube/field.hpp"
#include "rules/objects/labels.hpp"

namespace ecache::kube {

// With `more` added, in place of any that have the same key.
LabelSet labels_in(const Field& mapping, const LabelSet& more = {}, std::size_t most = kMaxEntries);
std::vector<Requirement> requiring(const LabelSet& labels);

// Of a label selector: one that is absent matches nothing.
std::vector<Requirement> requirements_in(const Field& selector, std::size_t most = kMaxEntries);

NodeTerm node_term_in(const Field& term);
// Of a field that holds `nodeSelectorTerms`: none if it is absent.
std::vector<NodeTerm> node_terms_in(const Field& required);

}  // namespace ecache::kube
