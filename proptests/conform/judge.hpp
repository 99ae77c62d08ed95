// Compares a program's answers with the model's.
#pragma once

#include "proptests/conform/port.hpp"
#include "proptests/generate/generate.hpp"
#include "proptests/model/model.hpp"

namespace ecache::conform {

struct Mistake {
  std::size_t event = 0;  // The one that was answered wrongly.
  std::string pod;
  model::Explanation expected;
  model::Verdict actual;
};

struct Judge {
  Port port;
  bool fit_only = false;
  bool preempts = false;    // Answers have `preempts`. Otherwise that key is ignored, as any other is.
  std::size_t answers = 0;  // Found right so far.

  // The first wrong answer, if any. Throws Misbehaved.
  std::optional<Mistake> check(const generate::Story& story);
};

// The IDs in the spec that bear on a mistake, as far as answers can show.
std::set<std::string_view> involved(const generate::Story& story, const Mistake& mistake);

// A story as a program reads it.
std::string text(const generate::Story& story);

}  // namespace ecache::conform
