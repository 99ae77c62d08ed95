// What is said of a history: the calls that conflict, or how much was checked.
#pragma once

#include "proptests/conform/history/search.hpp"

namespace ecache::conform::history {

std::string report(const History& history, const Impasse& impasse);

struct Totals {
  std::size_t writes = 0;  // Events and forgets.
  std::size_t answers = 0, placements = 0, idles = 0;
  std::size_t overlapped = 0;  // The answers during whose call a write was called or returned.

  void add(const History& history);
  [[nodiscard]] std::string text() const;
};

}  // namespace ecache::conform::history
