#include "proptests/conform/stories/events.hpp"

#include <algorithm>

#include "proptests/model/replay.hpp"

namespace ecache::conform {
namespace {

const json& member(const json& object, const std::string& name) {
  static const json kAbsent;
  return object.contains(name) ? object[name] : kAbsent;
}

void compare(const std::string& field, const json& before, const json& after, std::vector<Difference>& found) {
  if (before == after) return;
  const std::size_t known = found.size();
  if (before.is_array() && after.is_array() && before.size() == after.size()) {
    for (std::size_t i = 0; i < before.size(); ++i) {
      compare(field + "[" + std::to_string(i) + "]", before[i], after[i], found);
    }
  }
  std::set<std::string> names;
  for (const json* side : {&before, &after}) {
    if (!side->is_object()) continue;
    for (const auto& item : side->items()) names.insert(item.key());
  }
  const std::string prefix = field.empty() ? "" : field + ".";
  for (const std::string& name : names) compare(prefix + name, member(before, name), member(after, name), found);
  if (found.size() == known) found.push_back({field, before, after});
}

}  // namespace

Event event(const char* type, json object) { return {type, std::make_shared<const json>(std::move(object))}; }

Event forget_command(const model::Pod& pod) { return event("FORGET", {{"pod", pod.id}, {"uid", pod.uid}}); }

bool is_question(const Event& event) {
  if (event.type != "ADDED" || (*event.object)["kind"] != "Pod") return false;
  model::Model empty;
  return play(empty, event).has_value();
}

bool is_answered(const Event& event) { return event.type == "SCHEDULE" || event.type == "COUNT" || is_question(event); }

std::optional<std::string> play(model::Model& model, const Event& event) {
  if (!event.is_command()) return model::replay(model, event.type, model::decode(*event.object));
  if (event.type == "SCHEDULE") model.schedule();
  if (event.type == "FORGET") model::forget(model, *event.object);
  return std::nullopt;
}

std::string text(const Story& story) {
  std::string lines;
  for (const Event& each : story) lines += each.line() + "\n";
  return lines;
}

Story final_objects(const Story& story) {
  model::Model model;
  std::map<std::string, std::shared_ptr<const json>> live;
  for (const Event& each : story) {
    play(model, each);
    if (!each.is_command()) live[each.key()] = each.type == "DELETED" ? nullptr : each.object;
  }
  Story objects;
  for (const auto& [key, object] : live) {
    if (object && !key.starts_with("Pod/")) objects.push_back({"ADDED", object});
  }
  std::map<std::uint64_t, json> pods;
  for (const auto& [id, state] : model.cluster().pods) {
    json& pod = pods[state.arrival] = *live.at("Pod/" + id);
    if (model.is_assumed(id)) pod["spec"]["nodeName"] = state.node();
  }
  for (auto& [arrival, pod] : pods) objects.push_back(event("ADDED", std::move(pod)));
  return objects;
}

std::set<std::string_view> rules_that_differ(const model::Explanation& one, const model::Explanation& other) {
  std::set<std::string_view> ids;
  if (!one.held_by.empty() || !other.held_by.empty()) {
    ids = {one.held_by, other.held_by};
    ids.erase("");
    return ids;
  }
  for (const auto& [node, rule] : one.refused_by) {
    if (other.parts.contains(node)) ids.insert(rule);
  }
  for (const auto& [node, rule] : other.refused_by) {
    if (one.parts.contains(node)) ids.insert(rule);
  }
  for (const auto& [node, parts] : one.parts) {
    for (std::size_t i = 0; i < parts.size() && other.parts.contains(node); ++i) {
      if (parts[i] != other.parts.at(node)[i]) ids.insert(model::kScoreIds[i]);
    }
  }
  return ids;
}

std::vector<Difference> differences(const json& before, const json& after) {
  std::vector<Difference> found;
  compare("", before, after, found);
  return found;
}

}  // namespace ecache::conform
