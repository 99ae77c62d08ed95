// --against: another program is the judge. Nothing here knows what the lines mean.
#pragma once

#include "proptests/conform/options.hpp"
#include "proptests/conform/port.hpp"

namespace ecache::conform {

// The judge itself hung or crashed, so nothing is known about the program.
struct JudgeFailed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Comparison {
  std::size_t equal_lines = 0;
  bool differs = false;
  std::string expected{}, actual{};  // The lines after the equal ones.
};

// Throws JudgeFailed or Misbehaved.
Comparison compare_programs(const Port& port, const Port& reference, const std::string& input);

// Checks the program on a file of the user's own events, and reports. False if it fails.
bool check_own_events(const Options& options, const std::string& file);

}  // namespace ecache::conform
