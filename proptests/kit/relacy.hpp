// The simulation's plans under Relacy, which tries their interleavings in order, and finds a data race in the core's
// shared data whether or not it changes a result.
//
// Include this before any other header of ecache's, in every file of a program of its own. It changes the core's
// containers, and replaces `new` and `delete`.
#pragma once

#include <rapidcheck.h>

#include "kit/parts/explore.hpp"
// The core must come after that.
#include "kit/parts/oracle.hpp"
#include "kit/parts/plan.hpp"
#include "kit/parts/profile.hpp"

namespace ecache::kit {

// One thread acts for both writers, and two share the other actors.
class PlannedExecution final : public Execution {
 public:
  PlannedExecution(const Subject& subject, const Plan& plan, Reached& reached)
      : subject_(subject), plan_(plan), reached_(reached), callers_(subject.engine(plan.options)) {
    thread(kMain);
  }

  void thread(unsigned index) override {
    for (const Act& act : plan_.acts) {
      if (thread_of(act.actor) == index) perform(act, callers_, log_, dice_);
    }
  }

  std::string finish() override {
    callers_.come_to_rest(log_);
    count(log_, plan_.options.preempt, reached_);
    return Oracle(subject_.judge(plan_.options)).check(log_, *plan_.script);
  }

 private:
  static constexpr unsigned kMain = 3;

  static unsigned thread_of(std::size_t actor) {
    if (actor == kSetUp) return kMain;
    return actor < kWriters ? 0 : 1 + actor % 2;
  }

  const Subject& subject_;
  const Plan& plan_;
  Reached& reached_;
  Callers callers_;
  History log_;
  Dice dice_{0};
};

// Returns the first fault, if any. The subject's engine must use RelacySync.
inline std::string run_under_relacy(const Subject& subject, const Runs& runs) {
  require_no_sanitizer("Relacy");
  Plans plans(subject, 1);
  Reached reached;
  for (std::uint64_t done = 0; goes_on(runs, done, reached); ++done) {
    const std::uint64_t seed = runs.first_seed + done;
    const Plan plan = plans.of(seed);
    const auto begin = [&] { return std::make_unique<PlannedExecution>(subject, plan, reached); };
    for (const Race& race : {Race{3, begin, rl::sched_bound, 1, false}, Race{3, begin, rl::sched_random, 100, false}}) {
      const Explored explored = explore(race);
      reached["an execution"] += explored.executions;
      if (explored.result == rl::test_result_success) continue;
      return explored.log + "\nTo replay it, set ECACHE_SEED=" + std::to_string(seed);
    }
  }
  return summarise(reached, runs.must_reach);
}

// Prints what it finds, and returns whether all was well.
template <class Profile, class Event>
bool relacy(const rc::Gen<Event>& events, const rc::Gen<typename Profile::Pod>& pods,
            const Runs& runs = {.count = 20}) {
  const Subject subject = subject_of<Profile, RelacySync>(events, pods);
  return passes("Relacy", [&] { return run_under_relacy(subject, as_set(runs)); });
}

}  // namespace ecache::kit
