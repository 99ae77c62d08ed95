// The exactness and reuse properties, for any profile. Call them inside rc::check or RC_GTEST_PROP.
//
// An event is a value that can be called with the profile's Editor. It sets facets, so that a second call changes
// nothing. Draw events and pods from a few names and values, or stories will seldom come back to one.
#pragma once

#include <rapidcheck.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kit/parts/dice.hpp"
#include "kit/parts/player.hpp"

namespace ecache::kit {

// Whether the rules may still see something of a pod that has gone, such as a cache that it has warmed.
enum class Traces : std::uint8_t { kForbidden, kAllowed };

namespace stories {

enum class Kind : std::uint8_t {
  kEvent,
  kRepeatable,  // Like an event, it does nothing the second time.
  kOther,
};

// One line of a story.
template <class Profile>
struct Step {
  Kind kind;
  std::string text;
  std::function<std::string(Player<Profile>&)> play;
};

template <class Profile>
using Story = std::vector<Step<Profile>>;

// Draws steps, for the body of a gen::exec. One generator does for all, since each is slow to compile.
template <class Profile, class Event, class Pod = typename Profile::Pod>
Step<Profile> draw_step(const rc::Gen<Event>& events, const rc::Gen<Pod>& pods, const std::vector<Pod>& probes) {
  const auto below = [](std::size_t limit) {
    return *rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(0, limit)));
  };
  const auto write = [](Kind kind, const std::string& text, const auto& call) {
    return Step<Profile>{kind, text, [=](Player<Profile>& player) {
                           call(player.scheduler);
                           return std::string();
                         }};
  };
  const std::size_t roll = below(24);
  if (roll < 8) {
    const Event event = *events;
    return write(Kind::kEvent, "apply " + rc::toString(event), [=](auto& to) { to.apply(event); });
  }
  if (roll < 10) return {Kind::kRepeatable, "schedule", &Player<Profile>::schedule};
  if (roll < 13) {
    const Pod pod = probes[below(probes.size())];
    return {Kind::kRepeatable, "ask " + rc::toString(pod), [=](Player<Profile>& player) { return player.ask(pod); }};
  }
  if (roll < 17) {
    // A pod that is drawn at random is seldom on a node, and only those make room.
    const bool forgets = roll == 16;
    const std::size_t number = below(8);
    const std::string text = (forgets ? "forget placed pod " : "remove placed pod ") + std::to_string(number);
    return {Kind::kOther, text, [=](Player<Profile>& player) {
              const std::vector<PodBase> placed = player.placed();
              if (placed.empty()) return std::string();
              const PodBase& pod = placed[number % placed.size()];
              forgets ? player.scheduler.forget(pod.name, pod.uid) : player.scheduler.remove(pod.name);
              return "it is " + pod.name + "; ";
            }};
  }
  const Pod pod = *pods;
  const std::string text = rc::toString(pod);
  if (roll < 20) {
    return {Kind::kOther, "fill with copies of " + text,
            [=](Player<Profile>& player) { return player.fill_with(pod); }};
  }
  if (roll < 21) return write(Kind::kRepeatable, "remove " + text, [=](auto& to) { to.remove(pod.name); });
  return write(Kind::kRepeatable, "put " + text, [=](auto& to) { to.put(std::make_shared<const Pod>(pod)); });
}

// `size` is RapidCheck's, for the events and pods. The story's length does not depend on it.
template <class Profile, class Event, class Pod>
rc::Shrinkable<Story<Profile>> draw(const rc::Gen<Event>& events, const rc::Gen<Pod>& pods, int size, Dice& dice) {
  constexpr int kProbes = 3, kMostSteps = 40;
  std::vector<Pod> probes;  // Questions come back to these, so that the cache has an old answer to get wrong.
  probes.reserve(kProbes);
  for (int i = 0; i < kProbes; ++i) probes.push_back(pods(rc::Random(dice()), size).value());
  const auto steps = rc::gen::resize(size, rc::gen::exec([=] { return draw_step<Profile>(events, pods, probes); }));
  return rc::gen::container<Story<Profile>>(steps)(rc::Random(dice()), kMostSteps);
}

// Fails the property if `check` throws a Fault, with the smallest story for which it still does.
template <class Profile>
void require(const rc::Shrinkable<Story<Profile>>& drawn, const std::function<void(const Story<Profile>&)>& check) {
  std::string report;
  const auto fails = [&](const Story<Profile>& story) {
    try {
      check(story);
      return false;
    } catch (const Fault& fault) {
      report = fault.what() + std::string("\nThe story:");
      for (const Step<Profile>& step : story) report += "\n  " + step.text;
      return true;
    }
  };
  if (!fails(drawn.value())) return;
  rc::shrinkable::findLocalMin(drawn, fails);
  RC_FAIL(report);
}

// One case of a property has many stories, so RapidCheck draws only their seed, and require() does the shrinking.
inline Dice draw_dice() {
  const auto seeds = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>());
  return Dice(*rc::gen::noShrink(seeds).as("seed"));
}
inline int present_size() {
  return *rc::gen::withSize([](int size) { return rc::gen::just(size); }).as("size");
}

// Both must answer alike. If `eager`, they also schedule after each step, before another can cover for a lost wake-up.
template <class Profile>
void compare(const Story<Profile>& story, bool eager, Player<Profile>& right, Player<Profile>& tested,
             const std::string& complaint) {
  for (const Step<Profile>& step : story) {
    const auto play = [&](Player<Profile>& player) {
      const std::string answers = step.play(player);
      return eager ? answers + player.schedule() : answers;
    };
    const std::string expected = play(right);
    const std::string actual = play(tested);
    if (actual == expected) continue;
    std::ostringstream text;
    text << complaint << ", at: " << step.text << "\nExpected: " << expected << "\nActual:   " << actual;
    throw Fault(text.str());
  }
}

// Once its pods have gone, a scheduler must be like one that has had only the events. It compares their answers and
// not their facets, in which a count of 0 may differ from no count.
template <class Profile>
void check_giving_back(const Story<Profile>& story, const Options& options) {
  Player<Profile> used(options), unused(options);
  for (const Step<Profile>& step : story) {
    step.play(used);
    if (step.kind == Kind::kEvent) step.play(unused);
  }
  used.remove_every_pod();
  compare(story, true, unused, used,
          "Not given back: move, nominate or release leaves a trace of a pod. With every pod removed, the story was "
          "played again, and differs from that of a scheduler that never had a pod");
}

}  // namespace stories

// However the cache is set up, its verdicts and placements are those of a scheduler that is given the same story and
// keeps nothing, not even a tally, from one question to the next (PROMISE-EXACT).
template <class Profile, class Event>
void exactness(const rc::Gen<Event>& events, const rc::Gen<typename Profile::Pod>& pods,
               Traces traces = Traces::kForbidden) {
  constexpr int kStories = 12, kPatience = 1000;
  const std::pair<const char*, Options> setups[] = {{"the defaults", {}},
                                                    {"a tiny budget", {.budget = 4096}},
                                                    {"a tiny history", {.history = 1}},
                                                    {"a constant hash", {.hash_mask = 0}}};
  Dice dice = stories::draw_dice();
  const int size = stories::present_size();
  std::size_t woken = 0;
  for (int i = 0; i < kStories || (woken == 0 && i < kPatience); ++i) {
    const auto& setup = setups[i % std::size(setups)];
    const bool evicts = core::lists<Profile>("Preemption") && dice.one_in(2);
    const bool eager = !dice.one_in(4);
    Options options = setup.second;
    options.preempt = evicts ? Preempt::kEvict : Preempt::kNever;
    const Options keep_nothing{.cache = false, .budget = 0, .preempt = options.preempt};
    // RapidCheck begins with small sizes, at which a generator may have only one value.
    const int its_size = i < kStories ? size : static_cast<int>(dice.below(rc::kNominalSize + 1));
    stories::require<Profile>(stories::draw<Profile>(events, pods, its_size, dice), [&](const auto& story) {
      Player<Profile> fresh(keep_nothing), cached(options);
      stories::compare(story, eager, fresh, cached, std::string("Inexact with ") + setup.first);
      woken += cached.woken;
      if (i == 0 && traces == Traces::kForbidden) stories::check_giving_back(story, keep_nothing);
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
  Dice dice = stories::draw_dice();
  stories::require<Profile>(stories::draw<Profile>(events, pods, stories::present_size(), dice),
                            [&](const auto& story) {
                              Player<Profile> player({});
                              const auto work_so_far = [&] {
                                player.scheduler.verdict(probe);
                                const Stats stats = player.scheduler.stats();
                                return stats.evaluations + stats.attempts;
                              };
                              for (const auto& step : story) {
                                step.play(player);
                                const std::size_t work = work_so_far();
                                if (work_so_far() != work) throw Fault("No reuse on asking again, after: " + step.text);
                                if (step.kind == stories::Kind::kOther) continue;
                                step.play(player);
                                if (work_so_far() != work) throw Fault("No reuse on repeating: " + step.text);
                              }
                            });
}

}  // namespace ecache::kit
