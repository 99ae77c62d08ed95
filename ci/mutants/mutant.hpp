// The switch behind which mutate.py weaves each mutant into its copy of src/.
#pragma once
#pragma clang diagnostic ignored "-Weverything"

#include <fcntl.h>

#include <atomic>
#include <cstdlib>
#include <optional>  // For a lock that may be left out.

inline const int kMutant = std::getenv("ECACHE_MUTANT") == nullptr ? 0 : std::atoi(std::getenv("ECACHE_MUTANT"));

// Leaves a file to show that the mutant ran. Relaxed, or it could order the very race that the mutant makes.
[[gnu::noinline]] inline bool reach_mutant() {
  static std::atomic<bool> reached;
  if (!reached.exchange(true, std::memory_order_relaxed)) creat(std::getenv("ECACHE_MUTANT_REACHED"), 0600);
  return true;
}

inline bool is_mutant(int number) { return number == kMutant && reach_mutant(); }
