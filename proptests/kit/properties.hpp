// The exactness and reuse properties, for any profile. Call them inside rc::check or RC_GTEST_PROP.
//
// An event is a value that can be called with the profile's Editor. It sets facets, so that a second call changes
// nothing. Draw events and pods from a few names and values, or stories will seldom come back to one.
#pragma once

#include <rapidcheck.h>

#include <sstream>
#include <string>

#include "kit/parts/stories.hpp"

namespace ecache::kit {

// Whether the rules may still see something of a pod that has gone, such as a cache that it has warmed.
enum class Traces : std::uint8_t { kForbidden, kAllowed };

// If `eager`, it schedules after the line, before another can cover for a lost wake-up.
template <class Profile>
std::string play(const Line<Profile>& line, Player<Profile>& player, bool eager) {
  const std::string answers = line.play(player);
  return eager ? answers + player.schedule() : answers;
}

template <class Profile>
void require_alike(const Lines<Profile>& story, bool eager, Player<Profile>& right, Player<Profile>& tested,
                   const std::string& complaint) {
  for (const Line<Profile>& line : story) {
    const std::string expected = play(line, right, eager);
    const std::string actual = play(line, tested, eager);
    if (actual == expected) continue;
    std::ostringstream text;
    text << complaint << ", at: " << line.text << "\nExpected: " << expected << "\nActual:   " << actual;
    throw Fault(text.str());
  }
}

// Once its pods have gone, a scheduler must be like one that has had only the events. It compares their answers and
// not their facets, in which a count of 0 may differ from no count.
template <class Profile>
void require_giving_back(const Lines<Profile>& story, const Options& options) {
  Player<Profile> used(options), unused(options);
  for (const Line<Profile>& line : story) {
    line.play(used);
    if (line.kind == Line<Profile>::Kind::kEvent) line.play(unused);
  }
  used.remove_every_pod();
  require_alike(story, true, unused, used,
                "Not given back: move, nominate or release leaves a trace of a pod. With every pod removed, the story "
                "was played again, and differs from that of a scheduler that never had a pod");
}

// However the cache is set up, its verdicts and placements are those of a scheduler that is given the same story and
// keeps nothing, not even a tally, from one question to the next (PROMISE-EXACT).
template <class Profile, class Event>
void exactness(const rc::Gen<Event>& events, const rc::Gen<typename Profile::Pod>& pods,
               Traces traces = Traces::kForbidden) {
  constexpr std::size_t kStories = 8, kPatience = 300;
  const std::pair<std::string, Options> setups[] = {{"the defaults", {}},
                                                    {"a tiny budget", {.budget = 4096}},
                                                    {"a tiny history", {.history = 1}},
                                                    {"a constant hash", {.hash_mask = 0}}};
  Author<Profile, Event> author(events, pods);
  std::size_t woken = 0;
  for (std::size_t i = 0; i < kStories; ++i) {
    const auto& setup = setups[i % std::size(setups)];
    const bool evicts = core::lists<Profile>("Preemption") && author.dice.one_in(2);
    const bool eager = !author.dice.one_in(4);
    Options options = setup.second;
    options.preempt = evicts ? Preempt::kEvict : Preempt::kNever;
    const Options keep_nothing{.cache = false, .budget = 0, .preempt = options.preempt};
    require<Profile>(author.story(), [&](const Lines<Profile>& story) {
      Player<Profile> fresh(keep_nothing), cached(options);
      require_alike(story, eager, fresh, cached, "Inexact with " + setup.first);
      woken += cached.woken;
      if (i == 0 && traces == Traces::kForbidden) require_giving_back(story, keep_nothing);
    });
  }

  // RapidCheck begins with small sizes, at which a generator may have only one value. So these have all sizes.
  for (std::size_t i = 0; woken == 0 && i < kPatience; ++i) {
    author.size = static_cast<int>(author.dice.below(rc::kNominalSize + 1));
    require<Profile>(author.story(), [&](const Lines<Profile>& story) {
      Player<Profile> player({});
      for (const Line<Profile>& line : story) play(line, player, true);
      woken += player.woken;
    });
  }
  if (woken > 0) return;
  RC_FAIL("Untested: in " + std::to_string(kPatience) +
          " stories, no pod was refused by a filter and later placed. Draw nodes that a few pods fill.");
}

// Asking again, or repeating a step, evaluates no rule and tries no pod (PROMISE-REUSE).
template <class Profile, class Event>
void reuse(const rc::Gen<Event>& events, const rc::Gen<typename Profile::Pod>& pods) {
  const auto probe = *pods.as("probe");
  require<Profile>(Author<Profile, Event>(events, pods).story(), [&](const Lines<Profile>& story) {
    Player<Profile> player({});
    const auto work_so_far = [&] {
      player.scheduler.verdict(probe);
      const Stats stats = player.scheduler.stats();
      return stats.evaluations + stats.attempts;
    };
    for (const Line<Profile>& line : story) {
      line.play(player);
      const std::size_t work = work_so_far();
      if (work_so_far() != work) throw Fault("No reuse on asking again, after: " + line.text);
      if (line.kind == Line<Profile>::Kind::kOther) continue;
      line.play(player);
      if (work_so_far() != work) throw Fault("No reuse on repeating: " + line.text);
    }
  });
}

}  // namespace ecache::kit
