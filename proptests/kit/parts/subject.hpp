// What the threads check, the simulation and Relacy are given: what to run, and how many runs.
#pragma once

#include <charconv>
#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <map>
#include <string_view>

#include "kit/parts/engine.hpp"
#include "kit/parts/fault.hpp"
#include "kit/parts/judge.hpp"

#if defined(__has_feature)
#define ECACHE_CLANG_HAS(feature) __has_feature(feature)
#else
#define ECACHE_CLANG_HAS(feature) 0
#endif
#if defined(__SANITIZE_THREAD__) || ECACHE_CLANG_HAS(thread_sanitizer)
#define ECACHE_TSAN
#endif
#if defined(__SANITIZE_ADDRESS__) || ECACHE_CLANG_HAS(address_sanitizer)
#define ECACHE_ASAN
#endif

namespace ecache::kit {

struct Subject {
  std::function<std::unique_ptr<Engine>(const Options&)> engine;
  std::function<std::unique_ptr<Judge>(const Options&)> judge;
  // Of about that many items. One for a run that `preempts` may crowd the cluster.
  std::function<Script(std::uint64_t seed, bool preempts, std::size_t length)> script;
  bool can_preempt = true;
  std::size_t class_bytes = 2000;  // About what the cache keeps for one class. Tiny budgets are made from it.

  // One with a node and a pending pod. A few lack them.
  Script usable_script(std::uint64_t seed, bool preempts, std::size_t length) const {
    for (std::uint64_t tries = 0; tries < 100; ++tries) {
      Script drawn = script(seed + (tries << 56U), preempts, length);
      if (!drawn.nodes.empty() && !drawn.pending.empty()) return drawn;
    }
    throw Fault("Untested: no event makes a node present, or no pod is pending.");
  }
};

// How often each thing that is worth reaching has happened.
using Reached = std::map<std::string_view, std::size_t>;

// What the runs must reach between them, or else fail as having tested too little.
enum class Reach : std::uint8_t {
  kNothing,
  kBasics,      // A binding, a refusal, and a write during a verdict.
  kEverything,  // All that the check counts, preemption included.
};

struct Runs {
  std::uint64_t count;
  std::uint64_t first_seed = 1;
  Reach must_reach = Reach::kBasics;
};

// A whole number from the environment.
inline std::optional<std::uint64_t> setting(const std::string& name) {
  const char* found = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): nothing sets a variable.
  const std::string text = found != nullptr ? found : "";
  if (text.empty()) return std::nullopt;
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || *end != 0) throw Fault(name + " is '" + text + "', which is not a whole number.");
  return number;
}

// ECACHE_SEED picks one run. ECACHE_RUNS says how many, from that seed or the usual one.
inline Runs as_set(const Runs& usual) {
  const std::optional<std::uint64_t> seed = setting("ECACHE_SEED");
  const std::uint64_t count = setting("ECACHE_RUNS").value_or(seed ? 1 : usual.count);
  if (count == 0) throw Fault("Untested: the number of runs is 0.");
  return {count, seed.value_or(usual.first_seed), count < usual.count ? Reach::kNothing : usual.must_reach};
}

// Returns a fault if a count that is required is 0.
inline std::string missed(const Reached& reached, Reach required) {
  for (const auto& [what, times] : reached) {
    const bool basic = what == "a binding" || what == "a refusal" || what == "a write during a verdict";
    const bool needed = required == Reach::kEverything || (required == Reach::kBasics && basic);
    if (needed && times == 0) return "Untested: no run reached " + std::string(what);
  }
  return "";
}

// What a few runs reach is partly luck, so they go on for a while rather than fail for that.
inline bool goes_on(const Runs& runs, std::uint64_t done, const Reached& reached) {
  return done < runs.count || (done < 10 * runs.count && !missed(reached, runs.must_reach).empty());
}

// Prints the counts, and returns what missed() does.
inline std::string summarise(const Reached& reached, Reach required) {
  for (const auto& [what, times] : reached) std::cout << std::setw(10) << times << "  " << what << '\n';
  std::cout.flush();
  return missed(reached, required);
}

// Fibers switch stacks behind a sanitizer's back, which would crash or make false reports.
inline void require_no_sanitizer([[maybe_unused]] const std::string& check) {
#if defined(ECACHE_TSAN) || defined(ECACHE_ASAN)
  throw Fault(check + " cannot run under ThreadSanitizer or AddressSanitizer. Build it without.");
#endif
}

// Runs a check that returns its fault, if any, and prints how it ended.
inline bool passes(const char* name, const std::function<std::string()>& check) {
  std::string fault;
  try {
    fault = check();
  } catch (const Fault& thrown) {
    fault = thrown.what();
  }
  std::cout << name << (fault.empty() ? " passed." : " FAILED: ") << fault << '\n' << std::flush;
  return fault.empty();
}

}  // namespace ecache::kit
