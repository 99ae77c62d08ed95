// Plays a plan on fibers, and judges it.
#pragma once

#include <map>
#include <string>

#include "stress/sim/plan.hpp"

namespace ecache::sim {

struct Finding {
  std::string fault;         // Empty if there is none.
  std::uint64_t digest = 0;  // Of the interleaving, and of the order and ticks of the calls.
};

// How often each thing that is worth reaching has happened.
using Reached = std::map<std::string_view, std::size_t>;

struct Watch {
  bool tells = false;          // Prints the story as it happens, so that a crash leaves all that came before.
  Reached* reached = nullptr;  // Is added to.
};

// `seed` fixes the interleaving.
Finding run(const Plan& plan, std::uint64_t seed, const Watch& watch = {});

}  // namespace ecache::sim
