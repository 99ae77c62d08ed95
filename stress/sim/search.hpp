// Looks for a run that fails, and makes it small. Runs happen in a child process, so that a crash or an endless loop
// is one more way to fail.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "stress/sim/run.hpp"

namespace ecache::sim {

struct Failure {
  std::uint64_t seed;
  std::string fault;

  bool operator==(const Failure&) const = default;
};

// Calls `fault_of` with `count` seeds in turn, until it returns a fault or the child dies.
std::optional<Failure> first_failure(std::uint64_t first, std::uint64_t count,
                                     const std::function<std::string(std::uint64_t)>& fault_of);

using Player = std::function<Finding(const Plan&, std::uint64_t, const Watch&)>;

// Drops acts from a plan that fails under `seed`, for as long as some interleaving still fails. Returns that one's
// seed.
std::uint64_t shrink(Plan& plan, std::uint64_t seed, const Player& play);

}  // namespace ecache::sim
