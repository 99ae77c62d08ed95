#include "kube/selectors.hpp"

#include <ranges>

namespace ecache::kube {
namespace {

bool is_letter_or_digit(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9'); }

// Letters and digits, with these marks between them.
bool is_word(std::string_view text, std::string_view marks, std::size_t longest) {
  if (text.empty() || text.size() > longest) return false;
  const auto allowed = [&](char c) { return is_letter_or_digit(c) || contains(marks, c); };
  return is_letter_or_digit(text.front()) && is_letter_or_digit(text.back()) && std::ranges::all_of(text, allowed);
}

}  // namespace

bool is_label_key(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) return is_word(text, "-_.", 63);
  const std::string_view domain = text.substr(0, slash);
  const bool lower_case = std::ranges::none_of(domain, [](char c) { return c >= 'A' && c <= 'Z'; });
  return lower_case && is_word(domain, "-.", 253) && is_word(text.substr(slash + 1), "-_.", 63);
}

bool is_label_value(std::string_view text) { return text.empty() || is_word(text, "-_.", 63); }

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

bool parses(const Requirement& requirement) {
  const bool compares = requirement.op == Operator::kGt || requirement.op == Operator::kLt;
  return std::ranges::all_of(requirement.values, [&](const Symbol& value) {
    return is_label_value(*value) && (!compares || whole_number(*value));
  });
}

LabelSet labels_in(const Field& mapping, const LabelSet& more, std::size_t most) {
  LabelSet labels = more;
  labels.reserve(more.size() + mapping.size());
  mapping.at_most(most).each_entry([&](std::string_view key, const Field& value) {
    Label label{symbol(key), value.symbol()};
    if (value_of(more, label.key) == nullptr) labels.push_back(std::move(label));
  });
  std::ranges::sort(labels, {}, [](const Label& label) -> const std::string& { return *label.key; });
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
  if (!selector.is_typed()) return all;
  // Labels typed straight under a selector would otherwise make it match everything.
  selector.each_entry([](std::string_view key, const Field& value) {
    if (key != "matchLabels" && key != "matchExpressions") value.fail("belongs under matchLabels");
  });
  return all;
}

Selector selector_in(const Field& rule, const LabelSet& labels, std::size_t most) {
  std::vector<Requirement> all = requirements_in(rule["labelSelector"], most);
  for (const Operator op : {Operator::kIn, Operator::kNotIn}) {
    for (const Symbol& key :
         rule[op == Operator::kIn ? "matchLabelKeys" : "mismatchLabelKeys"].at_most(most).symbols()) {
      const Symbol* value = value_of(labels, key);
      if (value == nullptr) continue;
      // A pod that was exported from a cluster has it among its expressions already.
      const Requirement own{key, op, {*value}};
      auto expressions = all | std::views::drop(rule["labelSelector"]["matchLabels"].size());
      if (std::ranges::count(expressions, own) == 0) all.push_back(own);
    }
  }
  return Selector(std::move(all));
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
  // kube-scheduler passes over a term that it cannot parse.
  if ((!made.labels && !made.fields) || !std::ranges::all_of(*made.labels, parses)) made.labels = match_nothing();
  return made;
}

std::vector<NodeTerm> node_terms_in(const Field& required) {
  std::vector<NodeTerm> terms = required["nodeSelectorTerms"].at_most(kMaxEntries).list(node_term_in);
  if (required && terms.empty()) required["nodeSelectorTerms"].fail("must have at least one term");
  return terms;
}

}  // namespace ecache::kube
