#include "proptests/conform/blame.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "proptests/model/replay.hpp"

namespace ecache::conform {
namespace {

// Has no earlier question, unless it is about a pod that matters to the last event.
Story cold_story(const Story& story) {
  const Event& last = story.back();
  Story cold = final_objects({story.begin(), story.end() - 1});
  const auto is_idle = [](const Event& each) {
    return is_question(each) && !each.object->contains(json::json_pointer("/status/nominatedNodeName"));
  };
  if (!last.is_command()) std::erase_if(cold, is_idle);
  cold.push_back(last);
  return cold;
}

// Whether binding the assumed pods has left the right answer as it was. They lose their choices of volumes by it.
bool asks_the_same(const Story& story, const Story& cold) {
  const auto last_answer = [](const Story& events) {
    model::Model model;
    for (std::size_t i = 0; i + 1 < events.size(); ++i) play(model, events[i]);
    if (events.back().is_command()) return model::answer_line(model.schedule());
    const std::string pod = play(model, events.back()).value();
    return model::answer_line(pod, model.verdict(pod));
  };
  return last_answer(story) == last_answer(cold);
}

// For a program that is right from cold.
std::string blame_memory(const Story& story, Freedom freedom) {
  const bool has_placed = std::any_of(story.begin(), story.end() - 1, std::mem_fn(&Event::is_command));
  // The cold story has the model's placements, and this program's may have been others.
  const std::string doubt = has_placed && (freedom.fit_only || freedom.any_order) ? "probably " : "";
  if (story.back().is_command()) {
    return doubt + "what the queue or the cache remembers, such as a parked pod. From cold it is right.";
  }
  const char* other = has_placed ? "the record of assumed pods" : "other state kept from earlier events";
  return fmt::format("{}the cache, or {}. Asked from cold, the program is right.", doubt, other);
}

std::string shown(const json& value) { return value.is_null() ? "absent" : value.dump(); }

// Without the fields in which any two pods differ.
void describe_differences(const std::string& subject, const json& before, const json& after,
                          std::vector<std::string>& lines) {
  for (const auto& [field, was, is] : differences(before, after)) {
    if (field == "metadata.name" || field == "metadata.uid") continue;
    lines.push_back(fmt::format("{}: {}: {} -> {}", subject, field, shown(was), shown(is)));
  }
}

std::string name_of(const Event& of) {
  const json& object = *of.object;
  return object["kind"].get<std::string>() + " " + object["metadata"]["name"].get<std::string>();
}

// For a wrong `preempts` in an answer that is otherwise right.
std::set<std::string_view> involved_in_preempting(const model::Explanation& expected, const model::Verdict& actual) {
  if (expected.waits) return {"PREEMPT-WAIT"};
  const auto& right = expected.verdict.preempts;
  const auto& given = actual.preempts;
  if (!right || !given) return {"PREEMPT-RESOLVABLE", "PREEMPT-VICTIMS", "PREEMPT-WAIT"};
  if (right->node == given->node) return {"PREEMPT-BUDGETS", "PREEMPT-VICTIMS"};
  return {"PREEMPT-BUDGETS", "PREEMPT-NODE", "PREEMPT-RESOLVABLE", "PREEMPT-VICTIMS"};
}

}  // namespace

std::string blame(Judge judge, const Story& story) {
  if (!is_answered(story.back())) return "unknown. The last event calls for no answer.";
  const Story cold = cold_story(story);
  if (!asks_the_same(story, cold)) return "unknown. The answer depends on assumed volumes, which a cold start lacks.";
  std::optional<Mistake> again;
  try {
    judge.port.quiet = true;
    again = judge.check(cold);
  } catch (const std::runtime_error& fault) {
    return fmt::format("unknown. Asked from cold: {}.", fault.what());
  }
  if (!again) return blame_memory(story, judge.freedom);
  if (cold[again->event].is_command()) return "the queue or the commit. From cold it is wrong too.";
  if (std::ranges::count_if(cold, is_question) > 1) return "a rule or a key. From cold, a verdict is wrong too.";
  return "a rule. Asked from cold, with no earlier question or change, the program is wrong too.";
}

std::vector<std::string> what_changed(const Story& story) {
  std::vector<std::string> lines;
  std::map<std::string, const Event*> latest;
  const Event* earlier = nullptr;  // The latest event of the same sort as the last: a question, or SCHEDULE.
  for (std::size_t i = 0; i + 1 < story.size(); ++i) {
    const Event& now = story[i];
    if (story.back().is_command() ? now.type == "SCHEDULE" : is_question(now)) earlier = &now;
    if (now.is_command()) continue;
    const std::string subject = fmt::format("event {}, {}", i + 1, name_of(now));
    const Event* before = std::exchange(latest[now.key()], &now);
    if (now.type == "DELETED") {
      lines.push_back(subject + ": deleted");
    } else if (before != nullptr) {
      if (now.type == "ADDED" || now.replaces) lines.push_back(subject + ": made anew");
      describe_differences(subject, *before->object, *now.object, lines);
    } else if (earlier != nullptr && earlier != &now) {  // Before any answer, a new object is no news.
      lines.push_back(subject + ": added");
    }
  }
  if (earlier != nullptr && !earlier->is_command()) {
    const std::string subject = fmt::format("{}, beside {}", name_of(story.back()), name_of(*earlier));
    describe_differences(subject, *earlier->object, *story.back().object, lines);
  }
  return lines;
}

std::set<std::string_view> involved(const Story& story, const model::Explanation& right, const model::Verdict& actual) {
  const bool fit_is_right = same_nodes(right.verdict, actual);
  const auto is_wrong = [&](const std::string& node) {
    const auto given = actual.scores.find(node);
    if (given == actual.scores.end()) return right.parts.contains(node) || actual.scores.empty();
    return !right.parts.contains(node) || (fit_is_right && given->second != right.verdict.scores.at(node));
  };
  std::set<std::string_view> ids;
  if (!right.held_by.empty()) return {right.held_by};
  if (fit_is_right && right.verdict.message != actual.message) ids.insert("RULE-MESSAGE");
  if (right.verdict.scores == actual.scores && ids.empty()) return involved_in_preempting(right, actual);
  if (right.verdict.scores.size() < right.parts.size()) ids.insert("NOMINATE-FIRST");

  // A stale answer was right once, so ask about the pod after each event since the first answer, and see what
  // ever spoke about a wrong node.
  const auto pod = std::get<model::Ref<model::Pod>>(model::decode(*story.back().object));
  const Event* first_answered = &*std::ranges::find_if(story, is_answered);
  model::Model model;
  for (const Event& each : story) {
    const auto other = play(model, each);
    if (&each < first_answered) continue;
    // The answer may also be another pod's.
    const bool borrowed = other && model.verdict(*other) == actual;
    const model::Explanation then = borrowed ? model.explain(*other) : model.explain(*pod);
    if (!then.held_by.empty() && then.verdict == actual) ids.insert(then.held_by);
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
