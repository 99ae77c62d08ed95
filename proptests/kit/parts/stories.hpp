// Draws the stories that the properties play, and shrinks one that fails.
#pragma once

#include <rapidcheck.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "kit/parts/dice.hpp"
#include "kit/parts/player.hpp"

namespace ecache::kit {

// One line of a story.
template <class Profile>
struct Line {
  enum class Kind : std::uint8_t {
    kEvent,
    kRepeatable,  // Like an event, it does nothing the second time.
    kOther,
  };

  Kind kind;
  std::string text;
  std::function<std::string(Player<Profile>&)> play;
  std::function<std::vector<Line>()> simpler = [] { return std::vector<Line>(); };  // With a simpler event or pod.
};

template <class Profile>
using Lines = std::vector<Line<Profile>>;

template <class Profile, class Event>
class Author {
  using Pod = typename Profile::Pod;
  using Kind = typename Line<Profile>::Kind;

 public:
  // One case of a property has many stories, so RapidCheck draws only their seed.
  Author(const rc::Gen<Event>& events, const rc::Gen<Pod>& pods)
      : dice(*rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>())).as("seed")),
        size(*rc::gen::withSize([](int present) { return rc::gen::just(present); }).as("size")),
        events_(events),
        pods_(pods) {}

  Lines<Profile> story() {
    constexpr std::size_t kMostLines = 40;
    // Questions come back to a few pods, so that the cache has an old answer to get wrong.
    const Lines<Profile> questions{question(), question(), question()};
    Lines<Profile> lines;
    for (std::size_t left = 1 + dice.below(kMostLines); left > 0; --left) lines.push_back(any_line(questions));
    return lines;
  }

  Dice dice;
  int size;  // RapidCheck's, for the events and pods. A story's length does not depend on it.

 private:
  template <class T>
  using Action = std::string (*)(Player<Profile>&, const T&);

  Line<Profile> any_line(const Lines<Profile>& questions) {
    const std::size_t roll = dice.below(24);
    if (roll < 8) return draw(Kind::kEvent, "apply ", events_, apply);
    if (roll < 11) return draw(Kind::kRepeatable, "put ", pods_, put);
    if (roll < 12) return draw(Kind::kRepeatable, "remove ", pods_, remove);
    if (roll < 15) return draw(Kind::kOther, "fill with copies of ", pods_, fill);
    if (roll < 19) return take_off(roll == 18, dice.below(8));
    if (roll < 22) return dice.any(questions);
    return {Kind::kRepeatable, "schedule", &Player<Profile>::schedule};
  }

  Line<Profile> question() { return draw(Kind::kRepeatable, "ask ", pods_, ask); }

  static std::string ask(Player<Profile>& player, const Pod& pod) { return player.ask(pod); }
  static std::string fill(Player<Profile>& player, const Pod& pod) { return player.fill_with(pod); }
  static std::string apply(Player<Profile>& player, const Event& event) {
    player.scheduler.apply(event);
    return {};
  }
  static std::string put(Player<Profile>& player, const Pod& pod) {
    player.scheduler.put(std::make_shared<const Pod>(pod));
    return {};
  }
  static std::string remove(Player<Profile>& player, const Pod& pod) {
    player.scheduler.remove(pod.name);
    return {};
  }

  // A pod that is drawn at random is seldom on a node, and only those make room.
  static Line<Profile> take_off(bool forgets, std::size_t number) {
    const auto play = [=](Player<Profile>& player) {
      const std::vector<PodBase> placed = player.placed();
      if (placed.empty()) return std::string();
      const PodBase& pod = placed[number % placed.size()];
      if (forgets) player.scheduler.forget(pod.name, pod.uid);
      if (!forgets) player.scheduler.remove(pod.name);
      return "it is " + pod.name + "; ";
    };
    return {Kind::kOther, (forgets ? "forget placed pod " : "remove placed pod ") + std::to_string(number), play};
  }

  template <class T>
  Line<Profile> draw(Kind kind, const char* verb, const rc::Gen<T>& values, Action<T> action) {
    return line_of(kind, verb, values(rc::Random(dice()), size), action);
  }

  template <class T>
  static Line<Profile> line_of(Kind kind, const char* verb, const rc::Shrinkable<T>& drawn, Action<T> action) {
    const T value = drawn.value();
    const auto simpler = [=] {
      constexpr std::size_t kMostTries = 50;
      Lines<Profile> lines;
      auto shrinks = drawn.shrinks();
      for (auto next = shrinks.next(); next && lines.size() < kMostTries; next = shrinks.next()) {
        try {
          lines.push_back(line_of(kind, verb, *next, action));
        } catch (const rc::GenerationFailure&) {
          continue;  // The generator does not allow that value.
        }
      }
      return lines;
    };
    return {kind, verb + rc::toString(value), [=](Player<Profile>& player) { return action(player, value); }, simpler};
  }

  rc::Gen<Event> events_;
  rc::Gen<Pod> pods_;
};

// Fails the property if `check` throws a Fault, with a story that is shrunk for as long as it still does.
template <class Profile>
void require(Lines<Profile> story, const std::function<void(const Lines<Profile>&)>& check) {
  std::string fault;
  const auto adopt_if_it_fails = [&](const Lines<Profile>& tried) {
    try {
      check(tried);
      return false;
    } catch (const Fault& thrown) {
      fault = thrown.what();
      story = tried;
      return true;
    }
  };
  if (!adopt_if_it_fails(story)) return;

  // Long runs of lines go first, which leaves less to play for each single one.
  for (const std::ptrdiff_t run : {16, 8, 4, 2, 1, 1}) {
    for (std::ptrdiff_t from = std::ssize(story) - run; from >= 0; from -= run) {
      Lines<Profile> shorter = story;
      shorter.erase(shorter.begin() + from, shorter.begin() + from + run);
      adopt_if_it_fails(shorter);
    }
  }
  for (std::size_t i = 0; i < story.size(); ++i) {
    const auto serves = [&](const Line<Profile>& line) {
      Lines<Profile> simpler = story;
      simpler[i] = line;
      return adopt_if_it_fails(simpler);
    };
    while (std::ranges::any_of(story[i].simpler(), serves)) continue;
  }
  std::string report = fault + "\nThe story:";
  for (const Line<Profile>& line : story) report += "\n  " + line.text;
  RC_FAIL(report);
}

}  // namespace ecache::kit
