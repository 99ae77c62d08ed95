// Compares a program's answers to a story with the model's, or with another program's.
#pragma once

#include "proptests/conform/answers.hpp"
#include "proptests/conform/placements.hpp"
#include "proptests/conform/port.hpp"

namespace ecache::conform {

struct Mistake {
  std::size_t event = 0;         // The one that was answered wrongly.
  std::string expected, actual;  // As lines.
  // What the model has to say, if it is the judge:
  std::optional<model::Explanation> explanation{};  // about a question,
  std::optional<Breach> breach{};                   // or about SCHEDULE.
};

struct Judge {
  Port port;
  std::optional<Port> reference{};  // Judges in place of the model.
  Freedom freedom{};
  bool preempts = false;  // Answers have `preempts`.

  std::size_t answers = 0;       // Found right so far.
  std::vector<Counts> counts{};  // The answers to COUNT in the last story.

  // The first wrong answer, if any. Throws Misbehaved.
  std::optional<Mistake> check(const Story& story);
  // The program's output. Throws Misbehaved.
  [[nodiscard]] std::string run(const Story& story) const;
};

bool same_nodes(const model::Verdict& one, const model::Verdict& other);

}  // namespace ecache::conform
