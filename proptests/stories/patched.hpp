// Objects that a script's words alone cannot describe.
#pragma once

#include <nlohmann/json.hpp>

#include "proptests/lockstep/script.hpp"

namespace ecache::lockstep {

using nlohmann::json;

// An object in a script's words, with what those cannot say merged into it.
inline Input patched(std::string_view words, const json& patch) {
  json object = *parse_one(words).event.object;
  object.merge_patch(patch);
  return Input({"MODIFIED", std::make_shared<const json>(std::move(object))});
}

inline Input repelling(std::string_view pod, std::string_view term) {
  json patch;
  json& terms = patch["spec"]["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
  terms.push_back(json::parse(term));
  return patched(pod, patch);
}

}  // namespace ecache::lockstep
