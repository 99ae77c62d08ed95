// Making, reading and comparing the events of a story.
#pragma once

#include <nlohmann/json.hpp>

#include "proptests/generate/generate.hpp"
#include "proptests/model/model.hpp"

namespace ecache::conform {

using generate::Event;
using generate::Story;
using nlohmann::json;

Event event(const char* type, json object = json::object());
Event forget_command(const model::Pod& pod);

// Whether it adds a pending pod, which the program has to answer for.
bool is_question(const Event& event);
// Whether the program prints a line for it.
bool is_answered(const Event& event);

// Does what a faultless program would. Returns the pod's name if the event is a question.
std::optional<std::string> play(model::Model& model, const Event& event);

// A story as a program reads it.
std::string text(const Story& story);

// The objects that are left at the end of a story, each just added: a cluster with no past. Pods come last, in the
// order of their arrival. The ones that the model would have assumed are bound.
Story final_objects(const Story& story);

// The IDs of the filters that refuse in one a node which fits in the other, and of the scores that differ.
std::set<std::string_view> rules_that_differ(const model::Explanation& one, const model::Explanation& other);

struct Difference {
  std::string field;   // Such as spec.taints[0].key.
  json before, after;  // Null where the field is absent.
};

// The innermost fields that differ. Lists of different lengths differ as wholes.
std::vector<Difference> differences(const json& before, const json& after);

}  // namespace ecache::conform
