#include "proptests/conform/answers.hpp"

namespace ecache::conform {
namespace {

bool is_whole(const json& number) { return number.is_number() && number == number.get<std::int64_t>(); }

// Nothing unless it has a node, and the names of its victims in order.
std::optional<model::Preemption> read_preemption(json given) {
  if (!given.is_object() || !given["node"].is_string() || !given["victims"].is_array()) return std::nullopt;
  model::Preemption preemption{given["node"], {}};
  for (const json& victim : given["victims"]) {
    if (victim.is_string()) preemption.victims.insert(victim.get<std::string>());
  }
  if (json(preemption.victims) != given["victims"]) return std::nullopt;
  return preemption;
}

}  // namespace

std::optional<model::Verdict> read_verdict(json answer, bool any_scores, bool preempts) {
  if (!answer.is_object() || !answer["scores"].is_object()) return std::nullopt;
  model::Verdict verdict;
  for (const auto& [node, score] : answer["scores"].items()) {
    if (!is_whole(score) && !any_scores) return std::nullopt;
    verdict.scores[node] = is_whole(score) ? score.get<std::int64_t>() : 0;
  }
  if (answer["message"].is_string()) {
    verdict.message = answer["message"].get<std::string>();
  } else if (!answer["message"].is_null()) {
    return std::nullopt;
  }
  if (!preempts || answer["preempts"].is_null()) return verdict;
  verdict.preempts = read_preemption(answer["preempts"]);
  if (!verdict.preempts) return std::nullopt;
  return verdict;
}

std::optional<std::vector<model::Binding>> read_placements(json answer) {
  if (!answer.is_object() || !answer.contains("placed")) return std::nullopt;
  // Go writes an empty slice as null.
  if (!answer["placed"].is_array() && !answer["placed"].is_null()) return std::nullopt;
  std::vector<model::Binding> placed;
  for (json& item : answer["placed"]) {
    if (!item.is_object() || !item["pod"].is_string() || !item["node"].is_string()) return std::nullopt;
    placed.push_back({item["pod"], item["node"]});
  }
  return placed;
}

std::optional<Counts> read_counts(json answer) {
  if (!answer.is_object() || answer.contains("scores") || answer.contains("placed")) return std::nullopt;
  Counts counts;
  for (const char* name : {kEvaluations, kAttempts}) {
    if (answer[name].is_null()) continue;
    if (!is_whole(answer[name])) return std::nullopt;
    counts[name] = answer[name].get<std::int64_t>();
  }
  return counts;
}

}  // namespace ecache::conform
