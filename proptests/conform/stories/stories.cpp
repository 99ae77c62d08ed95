#include "proptests/conform/stories/stories.hpp"

#include "proptests/generate/small.hpp"

namespace ecache::conform {
namespace {

// The sorts of story take turns. No list of plots is this long, so each sort comes to have each plot.
constexpr std::uint64_t kTurns = 41;

// Anything may happen to any object, with no regard to the answers.
Story random_story(const Rules& rules, std::uint64_t seed) { return generate::story(rules, seed, 200); }

}  // namespace

bool is_corner_seed(std::uint64_t seed) { return seed % kTurns == 30; }

Story plain_story(const Rules& rules, std::uint64_t seed) {
  if (rules.small) return generate::small_story(seed);
  const std::uint64_t turn = seed % kTurns;
  if (rules.preemption || turn % 8 == 1) return random_story(rules, seed);
  if (is_corner_seed(seed)) return corner_story(rules, false);
  if (turn == 10) return large_story(rules, seed);
  if (turn == 4 || turn == 24) return with_bystanders(verdict_probe(rules, seed), seed);
  return verdict_probe(rules, seed);
}

Story queue_story(const Rules& rules, std::uint64_t seed) {
  if (rules.small) return with_queue(generate::small_story(seed), seed);
  const std::uint64_t turn = seed % kTurns;
  if (turn % 6 == 1) return with_queue(random_story(rules, seed), seed);
  if (is_corner_seed(seed)) return corner_story(rules, true);
  if (turn % 3 == 2) return with_queue(rush_story(rules, seed), seed);
  if (turn == 4 || turn == 24) return with_bystanders(wake_probe(rules, seed), seed);
  return wake_probe(rules, seed);
}

}  // namespace ecache::conform
