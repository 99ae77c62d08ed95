// The exactness and reuse properties, for any profile. Call them inside rc::check or RC_GTEST_PROP.
//
// An event is a value that can be called with the profile's Editor. It sets facets, so that a second call changes
// nothing. Draw events and pods from a few names and values, or stories will seldom come back to one.
#pragma once

#include <rapidcheck.h>

#include <functional>
#include <memory>
#include <ostream>
#include <sstream>
#include <string>
#include <vector>

#include "core/scheduler.hpp"

namespace ecache::kit {

// One line of a story. Playing it returns all that the scheduler answered.
template <class Profile>
struct Step {
  std::string text;
  std::function<std::string(Scheduler<Profile>&)> play;

  friend std::ostream& operator<<(std::ostream& out, const Step& step) { return out << "\n  " << step.text; }
};

inline std::string describe(const Verdict& verdict) {
  std::ostringstream out;
  for (const auto& [node, score] : verdict.scores) out << node << " scores " << score << "; ";
  for (const Refusal::Reason& reason : verdict.refusal.value_or(Refusal{}).reasons) {
    out << reason.nodes << ' ' << reason.text << "; ";
  }
  for (const std::string& victim : verdict.victims) out << "evicts " << victim << " from " << verdict.nominated << "; ";
  for (const auto& [node, detail] : verdict.details) {
    for (const std::string& reason : detail.reasons) out << node << ": " << reason << "; ";
    for (const auto& [rule, points] : detail.points) out << node << ": " << rule << ' ' << points << "; ";
  }
  return out.str();
}

// Works until idle, and returns the placements. No pod that is left may fit, or find victims (PROMISE-WAKE).
template <class Profile>
std::string schedule(Scheduler<Profile>& scheduler) {
  std::string placed;
  while (const auto outcome = scheduler.step()) {
    if (outcome->placed()) placed += outcome->pod->name + " on " + outcome->node + "; ";
    for (const auto& victim : outcome->victims) placed += "evicting " + victim->name + "; ";
    if (!outcome->placed() && !outcome->refusal) RC_FAIL("The commit refused what the cache chose: a rule is impure.");
  }
  for (const auto& left : scheduler.pending()) {
    const Verdict verdict = scheduler.verdict(*left.pod);
    if (!verdict.refusal) RC_FAIL("Lost wake-up: " + left.pod->name + " is parked, but fits.");
    if (!verdict.victims.empty()) RC_FAIL("Lost wake-up: " + left.pod->name + " is parked, but could preempt.");
  }
  return placed;
}

template <class Profile>
Step<Profile> ask(const typename Profile::Pod& pod) {
  return {"ask " + rc::toString(pod),
          [=](Scheduler<Profile>& scheduler) { return describe(scheduler.verdict(pod, Detail::kRules)); }};
}

// Steps that apply an event; put, remove or forget a pod; schedule; or ask about one of the `probes`.
template <class Profile, class Event, class Pod>
rc::Gen<std::vector<Step<Profile>>> stories(const rc::Gen<Event>& events, const rc::Gen<Pod>& pods,
                                            const std::vector<Pod>& probes) {
  using S = Scheduler<Profile>;
  const auto writes = []<class T>(const std::string& verb, const rc::Gen<T>& values, const auto& write) {
    return rc::gen::map(values, [=](const T& value) {
      return Step<Profile>{verb + rc::toString(value), [=](S& scheduler) {
                             write(scheduler, value);
                             return std::string();
                           }};
    });
  };
  return rc::gen::container<std::vector<Step<Profile>>>(rc::gen::weightedOneOf<Step<Profile>>({
      {6, writes("apply ", events, [](S& to, const Event& event) { to.apply(event); })},
      {4, writes("put ", pods, [](S& to, const Pod& pod) { to.put(std::make_shared<const Pod>(pod)); })},
      {2, writes("remove ", pods, [](S& to, const Pod& pod) { to.remove(pod.name); })},
      {1, writes("forget ", pods, [](S& to, const Pod& pod) { to.forget(pod.name, pod.uid); })},
      {4, rc::gen::just(Step<Profile>{"schedule", schedule<Profile>})},
      {4, rc::gen::map(rc::gen::elementOf(probes), ask<Profile>)},
  }));
}

// However the cache is set up, its verdicts and placements are those of a scheduler that is given the same story and
// keeps nothing, not even a tally, from one question to the next (PROMISE-EXACT).
template <class Profile, class Event>
void exactness(const rc::Gen<Event>& events, const rc::Gen<typename Profile::Pod>& pods) {
  const auto probes = *rc::gen::container<std::vector<typename Profile::Pod>>(3, pods).as("probes");
  const auto story = *stories<Profile>(events, pods, probes).as("story");
  const bool evicts = core::lists<Profile>("Preemption") && *rc::gen::arbitrary<bool>().as("preempts");
  const Preempt preempt = evicts ? Preempt::kEvict : Preempt::kNever;
  const std::pair<const char*, Options> setups[] = {{"the defaults", {.preempt = preempt}},
                                                    {"a tiny budget", {.budget = 4096, .preempt = preempt}},
                                                    {"a tiny history", {.history = 1, .preempt = preempt}},
                                                    {"a constant hash", {.hash_mask = 0, .preempt = preempt}}};
  for (const auto& [setup, options] : setups) {
    Scheduler<Profile> cached(options), fresh({.cache = false, .budget = 0, .preempt = preempt});
    for (const Step<Profile>& step : story) {
      const std::string expected = step.play(fresh), actual = step.play(cached);
      if (actual == expected) continue;
      std::ostringstream report;
      report << "Inexact with " << setup << ", at: " << step.text << "\nExpected: " << expected
             << "\nActual:   " << actual;
      RC_FAIL(report.str());
    }
  }
}

// Asking again, or repeating a step, evaluates no rule and tries no pod (PROMISE-REUSE).
template <class Profile, class Event>
void reuse(const rc::Gen<Event>& events, const rc::Gen<typename Profile::Pod>& pods) {
  const auto probe = *pods.as("probe");
  const auto story = *stories<Profile>(events, pods, std::vector{probe}).as("story");
  Scheduler<Profile> scheduler;
  const auto work_so_far = [&] {
    scheduler.verdict(probe);
    const Stats stats = scheduler.stats();
    return stats.evaluations + stats.attempts;
  };
  for (const Step<Profile>& step : story) {
    step.play(scheduler);
    const std::size_t work = work_so_far();
    if (work_so_far() != work) RC_FAIL("No reuse on asking again, after: " + step.text);
    step.play(scheduler);
    if (work_so_far() != work) RC_FAIL("No reuse on repeating: " + step.text);
  }
}

}  // namespace ecache::kit
