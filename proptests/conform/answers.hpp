// Reads the lines that a program prints.
#pragma once

#include "proptests/conform/stories/events.hpp"

namespace ecache::conform {

// Each gives nothing if the answer is malformed.

// With `any_scores`, a score need not be a whole number. Without `preempts`, that key is ignored, as any other is.
std::optional<model::Verdict> read_verdict(json answer, bool any_scores, bool preempts);
std::optional<std::vector<model::Binding>> read_placements(json answer);

// By name, of those that the program keeps.
using Counts = std::map<std::string, std::int64_t>;
inline constexpr const char* kEvaluations = "evaluations";
inline constexpr const char* kAttempts = "attempts";
std::optional<Counts> read_counts(json answer);

}  // namespace ecache::conform
