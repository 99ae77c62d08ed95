// The model's side of the replay protocol (spec/manual/conform.md).
#pragma once

#include "proptests/model/model.hpp"

namespace ecache::model {

// Applies one event. Returns the pod's name where the event calls for an answer.
std::optional<std::string> replay(Model& model, std::string_view type, const Object& object);

// Carries out {"type": "FORGET", "pod": ..., "uid": ...}.
void forget(Model& model, const nlohmann::json& command);

// The lines that answer for a pod and for SCHEDULE, without their line ends.
std::string answer_line(const std::string& pod, const Verdict& verdict);
std::string answer_line(const std::vector<Binding>& placed);

}  // namespace ecache::model
