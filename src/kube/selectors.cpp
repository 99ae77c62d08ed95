#include "kube/selectors.hpp"

namespace ecache::kube {
namespace {

Requirement requirement_in(const Field& expression, bool of_nodes) {
  const auto op =
      static_cast<Operator>(expression["operator"].one_of({"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"}));
  const bool compares = op == Operator::kGt || op == Operator::kLt;
  if (compares && !of_nodes) expression["operator"].fail("Gt and Lt are only for node selectors");
  std::vector<Symbol> values = expression["values"].symbols();
  if (values.empty() != (op == Operator::kExists || op == Operator::kDoesNotExist) || (compares && values.size() > 1)) {
    expression["values"].fail("must have some for In and NotIn, one for Gt and Lt, and none otherwise");
  }
  return {expression["key"].name(), op, std::move(values)};
}

}  // namespace

LabelSet labels_in(const Field& mapping, const LabelSet& more, std::size_t most) {
  LabelSet labels = more;
  labels.reserve(more.size() + mapping.size());
  mapping.at_most(most).each_entry([&](std::string_view key, const Field& value) {
    Label label{symbol(key), value.symbol()};
    if (value_of(more, label.key) == nullptr) labels.push_back(std::move(label));
  });
  std::ranges::sort(labels, {}, [](const Label& label) -> const std::string& { return *label.key; });
  labels.erase(std::ranges::unique(labels).begin(), labels.end());
  const auto twice = std::ranges::adjacent_find(labels, {}, &Label::key);
  if (twice != labels.end()) mapping.fail("has two values for " + *twice->key);
  return labels;
}

std::vector<Requirement> requiring(const LabelSet& labels) {
  std::vector<Requirement> all;
  all.reserve(labels.size());
  for (const Label& label : labels) all.push_back({label.key, Operator::kIn, {label.value}});
  return all;
}

std::vector<Requirement> requirements_in(const Field& selector, std::size_t most) {
  if (!selector) return *match_nothing();
  std::vector<Requirement> all = requiring(labels_in(selector["matchLabels"], {}, most));
  selector["matchExpressions"].at_most(most).each(
      [&](const Field& item) { all.push_back(requirement_in(item, false)); });
  // Labels typed straight under a selector would otherwise make it match everything.
  selector.each_entry([](std::string_view key, const Field& value) {
    if (key != "matchLabels" && key != "matchExpressions") value.fail("belongs under matchLabels");
  });
  return all;
}

NodeTerm node_term_in(const Field& term) {
  const auto read = [](const Field& item) { return requirement_in(item, true); };
  const auto read_field = [&](const Field& item) {
    item["key"].one_of({"metadata.name"});
    item["operator"].one_of({"In", "NotIn"});
    item["values"].at_most(1);
    return read(item);
  };
  NodeTerm made{Selector(term["matchExpressions"].list(read)), Selector(term["matchFields"].list(read_field))};
  if (!made.labels && !made.fields) made.labels = match_nothing();
  return made;
}

std::vector<NodeTerm> node_terms_in(const Field& required) {
  std::vector<NodeTerm> terms = required["nodeSelectorTerms"].at_most(kMaxEntries).list(node_term_in);
  if (required && terms.empty()) required["nodeSelectorTerms"].fail("must have at least one term");
  return terms;
}

}  // namespace ecache::kube
