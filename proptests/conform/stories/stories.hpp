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

// A few nodes, and a question after each change of one field.
Story verdict_probe(const Rules& rules, std::uint64_t seed);
// The same, with SCHEDULE in place of each question, about a pod that is often parked.
Story wake_probe(const Rules& rules, std::uint64_t seed);
// Always the same: cases that chance would seldom bring about.
Story corner_story(const Rules& rules, bool queue);
bool is_corner_seed(std::uint64_t seed);
// Up to 300 nodes, and few questions.
Story large_story(const Rules& rules, std::uint64_t seed);
// Replicas of a few pods come, go and are edited, with different ranks.
Story rush_story(const Rules& rules, std::uint64_t seed);

// The start of a story, after up to 300 nodes that take no pod.
Story with_bystanders(const Story& events, std::uint64_t seed);
// The story, with the queue's commands and with confirmations.
Story with_queue(const Story& events, std::uint64_t seed);

}  // namespace ecache::conform
