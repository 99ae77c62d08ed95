// The model's side of the replay protocol (spec/manual/conform.md).
#pragma once

#include "proptests/model/model.hpp"

namespace ecache::model {

// Applies one event. Returns the pod's name where the event calls for an answer.
std::optional<std::string> replay(Model& model, std::string_view type, const Object& object);

// The line that answers for a pod, without its line end.
std::string answer_line(const std::string& pod, const Verdict& verdict);

}  // namespace ecache::model
