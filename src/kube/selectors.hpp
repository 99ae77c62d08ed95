// Reads labels, and the three ways that Kubernetes has of selecting by them.
#pragma once

#include <vector>

#include "kube/field.hpp"
#include "rules/objects/labels.hpp"

namespace ecache::kube {

bool is_label_key(std::string_view text);
bool is_label_value(std::string_view text);

// With `more` added, in place of any that have the same key.
LabelSet labels_in(const Field& mapping, const LabelSet& more = {}, std::size_t most = kMaxEntries);
std::vector<Requirement> requiring(const LabelSet& labels);

Requirement requirement_in(const Field& expression, bool of_nodes);
// Whether kube-scheduler can make sense of its values.
bool parses(const Requirement& requirement);

// Of a label selector: one that is absent matches nothing.
std::vector<Requirement> requirements_in(const Field& selector, std::size_t most = kMaxEntries);

// Of an affinity term or a spread constraint, with the values that `labels` have for its matchLabelKeys and
// mismatchLabelKeys.
Selector selector_in(const Field& rule, const LabelSet& labels, std::size_t most);

NodeTerm node_term_in(const Field& term);
// Of a field that holds `nodeSelectorTerms`: none if it is absent.
std::vector<NodeTerm> node_terms_in(const Field& required);

}  // namespace ecache::kube
