#include "proptests/conform/stories/stories.hpp"

#include "proptests/generate/small.hpp"

namespace ecache::conform {

Story plain_story(const Rules& rules, std::uint64_t seed) {
  if (rules.small) return generate::small_story(seed);
  return generate::story(rules, seed, 200);
}

Story queue_story(const Rules& rules, std::uint64_t seed) { return with_queue(plain_story(rules, seed), seed); }

}  // namespace ecache::conform
