// Many short runs on fibers, each of which a seed replays. spec/simulation.md explains it.
#pragma once

#include "kit/parts/profile.hpp"
#include "kit/parts/run.hpp"
#include "kit/parts/search.hpp"

namespace ecache::kit {

inline constexpr std::uint64_t kSeedsPerScript = 200;

// Drops acts from a plan that fails under `seed`, for as long as some interleaving still fails. Returns that one's
// seed.
inline std::uint64_t shrink(const Subject& subject, Plan& plan, std::uint64_t seed) {
  constexpr std::uint64_t kInterleavings = 300;  // One act less moves every later step, so the old one seldom does.
  for (std::size_t before = 0; std::exchange(before, plan.acts.size()) != plan.acts.size();) {
    for (std::size_t i = plan.acts.size(); i-- > 0;) {
      Plan smaller = plan;
      smaller.acts.erase(smaller.acts.begin() + static_cast<std::ptrdiff_t>(i));
      const auto failure = first_failure(seed, kInterleavings, [&](std::uint64_t tried) {
        close(STDERR_FILENO);  // Or each try would repeat a failed assertion's message.
        return Run(subject, smaller, tried).play().fault;
      });
      if (!failure) continue;
      plan = std::move(smaller);
      seed = failure->seed;
    }
  }
  return seed;
}

// Prints the failure as a short story, if it comes again when its seed runs alone. Returns the fault.
inline std::string explain(const Subject& subject, const Failure& failure) {
  const std::uint64_t seed = failure.seed;
  Plan plan = Plans(subject, kSeedsPerScript).of(seed);
  const auto alone = first_failure(seed, 1, [&](std::uint64_t) { return Run(subject, plan, seed).play().fault; });
  if (alone != failure) {
    return "seed " + std::to_string(seed) + " fails only after others, so some state outlives a run: " + failure.fault;
  }
  std::cout << "Seed " << seed << " fails, and again when it runs alone: " << failure.fault << '\n';

  const std::size_t acts = plan.acts.size();
  const std::uint64_t interleaving = shrink(subject, plan, seed);
  std::cout << "Shrunk from " << acts << " acts to " << plan.acts.size() << ":\n";
  first_failure(interleaving, 1,
                [&](std::uint64_t) { return Run(subject, plan, interleaving, {.tells = true}).play().fault; });
  return failure.fault + "\nTo replay it, set ECACHE_SEED=" + std::to_string(seed);
}

// Returns the first fault, if any. The subject's engine must use FiberSync.
inline std::string run_on_fibers(const Subject& subject, const Runs& runs) {
  require_no_sanitizer("The simulation");
  Plans plans(subject, kSeedsPerScript);
  Reached reached;
  for (const std::string_view call : kCalls) reached[call] = 0;
  const auto failure = first_failure(runs.first_seed, runs.count, [&](std::uint64_t seed) {
    const Plan plan = plans.of(seed);
    std::string fault = Run(subject, plan, seed, {.reached = &reached}).play().fault;
    const std::uint64_t done = seed - runs.first_seed + 1;
    if (!fault.empty() || (done % 100'000 != 0 && done != runs.count)) return fault;
    std::cout << done << " runs passed, from seed " << runs.first_seed << '\n' << std::flush;
    return done == runs.count ? summarise(reached, runs.must_reach) : "";
  });
  if (!failure) return "";
  return failure->fault.starts_with("Untested") ? failure->fault : explain(subject, *failure);
}

// Prints what it finds, and returns whether all was well.
template <class Profile, class Event>
bool simulation(const rc::Gen<Event>& events, const rc::Gen<typename Profile::Pod>& pods,
                const Runs& runs = {.count = 20'000}) {
  const Subject subject = subject_of<Profile, FiberSync>(events, pods);
  return passes("The simulation", [&] { return run_on_fibers(subject, as_set(runs)); });
}

}  // namespace ecache::kit
