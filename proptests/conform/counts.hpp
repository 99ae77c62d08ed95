// Checks that a program saves work. Its counts are compared only with each other, so their unit is its own.
#pragma once

#include "proptests/conform/answers.hpp"
#include "proptests/conform/placements.hpp"

namespace ecache::conform {

// Takes a cluster and a pod from `source`, and puts many copies of a node and of the pod through fixed steps, with a
// COUNT after each. Empty if `source` has no pod that lends itself to that.
Story count_story(const Story& source);

// Takes the answers to that story's COUNTs.
std::optional<Breach> check_counts(const std::vector<Counts>& totals);

}  // namespace ecache::conform
