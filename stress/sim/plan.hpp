// What each actor of one simulated run sets out to do. A plan is plain data, so that a failing one can be shrunk.
#pragma once

#include <cstdint>
#include <vector>

#include "stress/threads/callers.hpp"

namespace ecache::sim {

// An actor is a fiber. The writers come first, and then those who make any other call.
inline constexpr std::size_t kActors = stress::kWriters + 4;
inline constexpr std::size_t kSetUp = kActors;  // Its acts come before the fibers start.

struct Act {
  enum class Kind : std::uint8_t {
    kSend,         // apply, put or remove.
    kChores,       // What attempts have left for a writer: put, remove and forget.
    kAsk,          // verdict.
    kExplain,      // verdict, with Detail::kRules.
    kCompare,      // keys, of two pods.
    kLook,         // inspect.
    kList,         // pending.
    kCount,        // stats.
    kStep,         // step.
    kWork,         // work, until idle.
    kServe,        // work, until stopped.
    kServeSlowly,  // The same, but its first report of no commit lasts until nothing else can run.
    kStop,         // stop.
  };

  std::size_t actor;
  Kind kind;
  stress::ItemPtr item{}, other{};
};

struct Plan {
  std::shared_ptr<const stress::Script> script;
  Options options;
  std::vector<Act> acts{};  // Each actor's are in order.
};

// A few nodes and pods from a script, and a few events that all concern them, so that calls collide.
Plan plan_of(std::uint64_t seed);

}  // namespace ecache::sim
