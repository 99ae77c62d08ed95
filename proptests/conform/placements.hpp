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

// The pod that one worker would place next. Empty if none fits.
std::string first_that_fits(const model::Model& model);
// That the pod is pending, and fits on the node.
std::optional<Breach> check_fit(const model::Model& model, const model::Binding& binding);

// Makes the placements in the model, up to the first that breaks a promise.
std::optional<Breach> follow_placements(model::Model& model, const std::vector<model::Binding>& placed,
                                        Freedom freedom);

}  // namespace ecache::conform
