#include "proptests/conform/judge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "proptests/model/replay.hpp"

namespace ecache::conform {
namespace {

using nlohmann::json;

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

model::Verdict read_answer(const std::string& line, const std::string& pod, const Judge& judge) {
  const auto garbage = [&] {
    return Misbehaved(fmt::format("printed this in place of the answer for {}: {:.200}", pod, line));
  };
  json answer = json::parse(line, nullptr, false);
  if (!answer.is_object() || answer["pod"] != pod || !answer["scores"].is_object()) throw garbage();
  model::Verdict verdict;
  for (const auto& [node, score] : answer["scores"].items()) {
    const bool whole = score.is_number() && score == score.get<std::int64_t>();
    if (!whole && !judge.fit_only) throw garbage();
    verdict.scores[node] = whole ? score.get<std::int64_t>() : 0;
  }
  if (answer["message"].is_string()) {
    verdict.message = answer["message"].get<std::string>();
  } else if (!answer["message"].is_null()) {
    throw garbage();
  }
  if (!judge.preempts || answer["preempts"].is_null()) return verdict;
  verdict.preempts = read_preemption(answer["preempts"]);
  if (!verdict.preempts) throw garbage();
  return verdict;
}

bool same_nodes(const model::Verdict& one, const model::Verdict& other) {
  return std::ranges::equal(one.scores, other.scores, [](const auto& a, const auto& b) { return a.first == b.first; });
}

// For a wrong `preempts` in an answer that is otherwise right.
std::set<std::string_view> involved_in_preempting(const Mistake& mistake) {
  if (mistake.expected.waits) return {"PREEMPT-WAIT"};
  const auto& right = mistake.expected.verdict.preempts;
  const auto& given = mistake.actual.preempts;
  if (!right || !given) return {"PREEMPT-RESOLVABLE", "PREEMPT-VICTIMS", "PREEMPT-WAIT"};
  if (right->node == given->node) return {"PREEMPT-BUDGETS", "PREEMPT-VICTIMS"};
  return {"PREEMPT-BUDGETS", "PREEMPT-NODE", "PREEMPT-RESOLVABLE", "PREEMPT-VICTIMS"};
}

}  // namespace

std::string text(const generate::Story& story) {
  std::string lines;
  for (const generate::Event& event : story) lines += event.line() + "\n";
  return lines;
}

std::optional<Mistake> Judge::check(const generate::Story& story) {
  std::istringstream output(port.run(text(story)));
  std::string line;
  model::Model model(preempts);
  for (std::size_t i = 0; i < story.size(); ++i) {
    const auto pod = replay(model, story[i].type, model::decode(*story[i].object));
    if (!pod) continue;
    if (!std::getline(output, line)) throw Misbehaved("printed no answer for " + *pod);
    Mistake mistake = {i, *pod, model.explain(*pod), read_answer(line, *pod, *this)};
    const model::Verdict& expected = mistake.expected.verdict;
    if (fit_only ? !same_nodes(expected, mistake.actual) : expected != mistake.actual) return mistake;
    ++answers;
  }
  if (std::getline(output, line)) throw Misbehaved(fmt::format("printed a line that answers nothing: {:.200}", line));
  return std::nullopt;
}

std::set<std::string_view> involved(const generate::Story& story, const Mistake& mistake) {
  const model::Explanation& right = mistake.expected;
  const bool fit_is_right = same_nodes(right.verdict, mistake.actual);
  const auto is_wrong = [&](const std::string& node) {
    const auto given = mistake.actual.scores.find(node);
    if (given == mistake.actual.scores.end()) return right.parts.contains(node) || mistake.actual.scores.empty();
    return !right.parts.contains(node) || (fit_is_right && given->second != right.verdict.scores.at(node));
  };
  std::set<std::string_view> ids;
  if (!right.held_by.empty()) return {right.held_by};
  if (fit_is_right && right.verdict.message != mistake.actual.message) ids.insert("RULE-MESSAGE");
  if (right.verdict.scores == mistake.actual.scores && ids.empty()) return involved_in_preempting(mistake);
  if (right.verdict.scores.size() < right.parts.size()) ids.insert("NOMINATE-FIRST");

  // A stale answer was right once, so ask about the pod after each event, and see what ever spoke about a wrong node.
  const auto pod = std::get<model::Ref<model::Pod>>(model::decode(*story[mistake.event].object));
  model::Model model;
  for (const generate::Event& event : story) {
    // The answer may also be another pod's.
    const auto other = replay(model, event.type, model::decode(*event.object));
    const bool borrowed = other && model.verdict(*other) == mistake.actual;
    const model::Explanation then = borrowed ? model.explain(*other) : model.explain(*pod);
    if (!then.held_by.empty() && then.verdict == mistake.actual) ids.insert(then.held_by);
    for (const auto& [node, rule] : then.refused_by) {
      if (is_wrong(node)) ids.insert(rule);
    }
    if (std::ranges::any_of(then.kept_for_nominees, is_wrong)) ids.insert("NOMINATE-ROOM");
    for (const auto& [node, parts] : then.parts) {
      for (std::size_t i = 0; i < parts.size(); ++i) {
        // The others give 0 where they have nothing to say. This one gives 0 to its worst node.
        const bool spoke = parts[i] != 0 || model::kScoreIds[i] == std::string_view("SCORE-TAINTS");
        if (fit_is_right && is_wrong(node) && spoke) ids.insert(model::kScoreIds[i]);
      }
    }
  }
  if (ids.empty()) ids.insert("RULE-MESSAGE");  // It lists the filters, one of which has refused a node that fits.
  return ids;
}

}  // namespace ecache::conform
