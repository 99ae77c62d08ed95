// Judges the answer to SCHEDULE.
#pragma once

#include "proptests/model/model.hpp"

namespace ecache::conform {

// What a program is free to do in its own way.
struct Freedom {
  bool fit_only = false;   // Scores and wording, and so which of the feasible nodes it takes.
  bool any_order = false;  // The order of the pods, as with several workers.
};

struct Breach {
  std::string_view id;  // In the spec.
  std::string what;
};

// Makes the placements in the model, up to the first that breaks a promise.
std::optional<Breach> follow_placements(model::Model& model, const std::vector<model::Binding>& placed,
                                        Freedom freedom);

}  // namespace ecache::conform
