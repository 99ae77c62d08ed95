// Selectors, node terms and tolerations.
#include <algorithm>
#include <charconv>

#include "proptests/model/rules.hpp"

namespace ecache::model {
namespace {

std::optional<std::int64_t> integer(const std::string& text) {
  std::int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

bool holds(const Requirement& requirement, const std::string* value) {
  using enum Requirement::Op;
  if (value == nullptr) return requirement.op == kNotIn || requirement.op == kDoesNotExist;
  if (requirement.op == kIn) return requirement.values.contains(*value);
  if (requirement.op == kNotIn) return !requirement.values.contains(*value);
  if (requirement.op != kGt && requirement.op != kLt) return requirement.op == kExists;
  if (requirement.values.size() != 1) return false;
  const auto number = integer(*value);
  const auto bound = integer(*requirement.values.begin());
  return number && bound && (requirement.op == kGt ? *number > *bound : *number < *bound);
}

}  // namespace

const std::string* label(const Labels& labels, std::string_view key) {
  const auto found = labels.find(key);
  return found == labels.end() ? nullptr : &found->second;
}

bool matches(const Selector& selector, const Labels& labels) {
  return std::ranges::all_of(selector, [&](const Requirement& each) { return holds(each, label(labels, each.key)); });
}

bool matches(const std::optional<Selector>& selector, const Labels& labels) {
  return selector && matches(*selector, labels);
}

bool matches(const NodeTerm& term, const Node& node) {
  return term.parses && !(term.labels.empty() && term.fields.empty()) && matches(term.labels, node.labels) &&
         std::ranges::all_of(term.fields, [&](const Requirement& each) { return holds(each, &node.name); });
}

bool selects(const Pod& pod, const Node& node) {
  const auto fits = [&](const NodeTerm& term) { return matches(term, node); };
  return matches(pod.node_selector, node.labels) &&
         (!pod.required_nodes || std::ranges::any_of(*pod.required_nodes, fits));
}

bool tolerates(const Pod& pod, const Taint& taint) {
  return std::ranges::any_of(pod.tolerations, [&](const Toleration& toleration) {
    const Taint& allowed = toleration.taint;
    return (allowed.effect.empty() || allowed.effect == taint.effect) &&
           (allowed.key.empty() || allowed.key == taint.key) && (toleration.any_value || allowed.value == taint.value);
  });
}

bool tolerates(const Pod& pod, const Node& node) {
  return std::ranges::all_of(
      node.taints, [&](const Taint& taint) { return taint.effect == "PreferNoSchedule" || tolerates(pod, taint); });
}

bool same_domain(const Node& one, const Node& other, std::string_view key) {
  const std::string* first = label(one.labels, key);
  const std::string* second = label(other.labels, key);
  return first != nullptr && second != nullptr && *first == *second;
}

}  // namespace ecache::model
