#include "rules/objects/labels.hpp"

#include <charconv>

namespace ecache::kube {

std::optional<std::int64_t> whole_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

bool Requirement::holds(const Symbol* value) const {
  switch (op) {
    case Operator::kIn:
      return value != nullptr && contains(values, *value);
    case Operator::kNotIn:
      return value == nullptr || !contains(values, *value);
    case Operator::kExists:
      return value != nullptr;
    case Operator::kDoesNotExist:
      return value == nullptr;
    case Operator::kGt:
    case Operator::kLt:
      break;
  }
  if (value == nullptr || values.size() != 1) return false;
  const auto number = whole_number(**value), bound = whole_number(*values[0]);
  return number && bound && (op == Operator::kGt ? *number > *bound : *number < *bound);
}

std::vector<Topic> anchors(const Selector& selector) {
  std::vector<Topic> topics;
  const auto anchor = std::ranges::find(*selector, Operator::kIn, &Requirement::op);
  if (anchor == selector->end()) return topics;
  for (const Symbol& value : anchor->values) topics.push_back(Label{anchor->key, value}.topic());
  return topics;
}

bool NodeTerm::holds(const LabelSet& node_labels, const std::string& node_name) const {
  return matches(labels, node_labels) && std::ranges::all_of(*fields, [&](const Requirement& field) {
           const bool named = std::ranges::any_of(field.values, [&](const Symbol& name) { return *name == node_name; });
           return named == (field.op == Operator::kIn);
         });
}

}  // namespace ecache::kube
