// Puts the steps of a history into a few words each.
#pragma once

#include "kit/parts/history.hpp"

namespace ecache::kit {

inline std::string text_of(const Names& victims) {
  std::string text;
  for (const std::string& victim : victims) text += " -" + victim;
  return text;
}

inline std::string text_of(const Answer& answer) {
  std::string text = answer.message;
  for (const auto& [node, score] : answer.scores) text += node + "=" + std::to_string(score) + " ";
  if (!answer.nominated.empty()) text += " " + answer.nominated + text_of(answer.victims);
  return "[" + text + "]";
}

std::string list_of(const auto& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "" : " ") + name;
  return "[" + text + "]";
}

inline std::string words(const ItemPtr& item) {
  std::string text = (item->deleted ? "delete " : "put ") + item->key;
  if (item->pod && !item->pod->node.empty()) text += " on " + item->pod->node;
  if (item->pod && !item->pod->nominated.empty()) text += " nominated to " + item->pod->nominated;
  return text;
}
inline std::string words(const Forgot& step) { return "forget " + step.pod->name; }
inline std::string words(const Asked& step) {
  const std::string message = step.verdict.refusal ? text_of(*step.verdict.refusal) : "";
  return "verdict for " + step.pod->name + " " + text_of(answer_of(step.verdict, message));
}
inline std::string words(const Decided& step) {
  return step.refusal ? "refuse " + step.pod->name : "choose " + step.node + " for " + step.pod->name;
}
inline std::string words(const Committed& step) {
  return "commit " + step.pod->name + " to " + step.node + text_of(step.victims);
}
inline std::string words(const Conflicted& step) { return "a conflict over " + step.pod->name; }
inline std::string words(const Listed& step) {
  return (step.at_rest ? "at rest, with the pending pods " : "see the pending pods ") + list_of(step.pending);
}
inline std::string words(const Looked& step) { return "see the nodes " + list_of(step.nodes); }
inline std::string words(const Alike& step) {
  return "see one class for " + step.one->name + " and " + step.other->name;
}

inline std::string words(const Call& call) {
  const auto of_step = [](const auto& known) { return words(known); };
  return "tick " + std::to_string(call.tick) + ": " + std::visit(of_step, call.step);
}

}  // namespace ecache::kit
