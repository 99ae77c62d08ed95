// Works out what a wrong answer says about the program. The mistake is in the answer to the story's last event.
#pragma once

#include "proptests/conform/judge.hpp"

namespace ecache::conform {

// Asks again from cold, of a program that is given only the objects as they are in the end. Says in a sentence whether
// the fault is in what the program remembers, or in what it computes.
std::string blame(Judge judge, const Story& story);

// A line for each field in which an object differs from its last version, or the last question from the one before.
std::vector<std::string> what_changed(const Story& story);

// The IDs in the spec that bear on a wrong verdict, as far as answers can show.
std::set<std::string_view> involved(const Story& story, const model::Explanation& right, const model::Verdict& actual);

}  // namespace ecache::conform
