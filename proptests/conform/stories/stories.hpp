// The stories of ecache-conform. Each is a pure function of its rules and its seed.
#pragma once

#include "proptests/conform/stories/events.hpp"

namespace ecache::conform {

// What stories may use. See "Features" in spec/manual/conform.md.
struct Rules : generate::Features {
  bool recent = false;
  bool small = false;  // The small profile, in place of all the others.
};

// Watch events alone.
Story plain_story(const Rules& rules, std::uint64_t seed);
// With the queue's commands.
Story queue_story(const Rules& rules, std::uint64_t seed);

// What those two choose from.

Story with_queue(const Story& events, std::uint64_t seed);

}  // namespace ecache::conform
