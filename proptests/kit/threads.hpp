// Two writers, two readers and two workers on real threads, with every result judged. Build it with ThreadSanitizer.
#pragma once

#include "kit/parts/oracle.hpp"
#include "kit/parts/profile.hpp"
#include "kit/parts/rig.hpp"

namespace ecache::kit {

// Room for a class or a few, sometimes with a history that the queue often overruns, or with every hash alike.
// Two seeds in seven preempt.
inline Options options_for(const Subject& subject, std::uint64_t seed) {
  Preempt preempt = Preempt::kNever;
  if (subject.can_preempt && seed % 7 == 5) preempt = Preempt::kEvict;
  if (subject.can_preempt && seed % 7 == 6) preempt = Preempt::kNominate;
  return {.budget = subject.class_bytes * std::array{2U, 3U, 5U}[seed % 3],
          .history = std::array{1024U, 1U, 1024U, 8U}[seed % 4],
          .hash_mask = seed % 5 == 0 ? 0 : ~0UL,
          .preempt = preempt};
}

// A rig, with the oracle that follows it.
class JudgedRig {
 public:
  JudgedRig(const Subject& subject, const Options& options)
      : subject_(subject), preempt_(options.preempt), rig_(subject.engine(options)), oracle_(subject.judge(options)) {}

  // Plays the seed's script `rounds` times, and returns the first fault, if any. If it `insists`, it must have a write
  // during a verdict, a hit and an evicted table, and goes on for a while until it does.
  std::string play(std::uint64_t seed, int rounds, bool insists, Reached& reached) {
    const Script script = subject_.usable_script(seed, preempt_ != Preempt::kNever, 200);
    const Stats before = rig_.stats();
    const std::size_t overlaps = reached["a write during a verdict"];
    const auto lacking = [&] {
      const Stats stats = rig_.stats();
      return insists && (reached["a write during a verdict"] == overlaps || stats.hits == before.hits ||
                         stats.evictions == before.evictions);
    };
    for (int round = 0; round < rounds || (round < 10 * rounds && lacking()); ++round) {
      const History history = rig_.round(script, mix(seed, round));
      const std::string fault = oracle_.check(history, script);
      if (!fault.empty()) return "in round " + std::to_string(round) + ", " + fault;
      count(history, preempt_, reached);
    }
    if (lacking()) return "Untested: the run had no write during a verdict, no hit or no evicted table";
    return oracle_.check(rig_.clear());
  }

 private:
  const Subject& subject_;
  Preempt preempt_;
  Rig rig_;
  Oracle oracle_;
};

// Returns the first fault, if any.
inline std::string run_on_threads(const Subject& subject, const Runs& runs) {
  const int rounds = runs.count == 1 ? 200 : 20;  // A seed does not fix the interleaving, so a replay tries for longer.
  Reached reached;
  for (std::uint64_t done = 0; goes_on(runs, done, reached); ++done) {
    const std::uint64_t seed = runs.first_seed + done;
    const std::string replay = "ECACHE_SEED=" + std::to_string(seed);
    std::cout << replay << '\n' << std::flush;  // Beforehand, since a sanitizer's report may end the program.
    JudgedRig rig(subject, options_for(subject, seed));
    std::string fault = rig.play(seed, rounds, runs.must_reach == Reach::kEverything, reached);
    if (!fault.empty()) return fault.append("\nTo replay it, set ").append(replay);
  }
  return summarise(reached, runs.must_reach);
}

// Prints what it finds, and returns whether all was well.
template <class Profile, class Event>
bool threads(const rc::Gen<Event>& events, const rc::Gen<typename Profile::Pod>& pods,
             const Runs& runs = {.count = 14}) {
  const Subject subject = subject_of<Profile, StdSync>(events, pods);
  return passes("The threads check", [&] { return run_on_threads(subject, as_set(runs)); });
}

}  // namespace ecache::kit
