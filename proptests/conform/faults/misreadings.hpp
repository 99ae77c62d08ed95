// The switches of the model that misread.py writes.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "proptests/model/objects.hpp"

namespace ecache::model {

struct Misreading {
  std::string_view rule, what;
  std::string_view run;  // That reaches it: "default", "all" or "queue".
};

std::vector<Misreading> misreadings();

// Counts from 1 in that list. With 0, the model is right.
inline std::size_t chosen_misreading = 0;

// For the misreadings: whether an earlier term of the list is equal to this one.
inline bool repeats(const std::vector<PodTerm>& terms, const PodTerm& term) {
  return &*std::ranges::find(terms, term) != &term;
}

}  // namespace ecache::model

// The name that ci/mutants/weave.py writes.
inline bool is_mutant(std::size_t number) { return number == ecache::model::chosen_misreading; }
