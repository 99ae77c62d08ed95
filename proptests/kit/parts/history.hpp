// What concurrent calls did, and when.
#pragma once

#include <algorithm>
#include <atomic>
#include <string>
#include <variant>
#include <vector>

#include "kit/parts/subject.hpp"

namespace ecache::kit {

struct Forgot {
  PodPtr pod;
};
struct Asked {
  PodPtr pod;
  Verdict verdict;
};
// The two halves of an attempt.
struct Decided {
  PodPtr pod;
  std::string node;
  std::shared_ptr<const Refusal> refusal;
  Names victims;
};
struct Committed {
  PodPtr pod;
  std::string node;
  Names victims, outbid;
  Tick decided;
};
// An attempt that another thread's write got in the way of.
struct Conflicted {
  PodPtr pod;
};
// These pods wait, in this order. At rest, no attempt is under way or left to make.
struct Listed {
  std::vector<std::string> pending;
  bool at_rest;
};
// A snapshot had these nodes.
struct Looked {
  Names nodes;
};
// These two had equal keys.
struct Alike {
  PodPtr one, other;
};
using Step = std::variant<ItemPtr, Forgot, Asked, Decided, Committed, Conflicted, Listed, Looked, Alike>;

using Moment = std::uint64_t;

// Relaxed, so that it orders nothing and hides no race from a checker. That is enough: if one call's hold of a lock
// precedes another's, the moment of the first's call happens before that of the second's return, and so is less.
inline Moment now() {
  static std::atomic<Moment> clock;
  return clock.fetch_add(1, std::memory_order_relaxed);
}

struct Call {
  Moment called, returned;
  Tick tick;
  bool writes;  // It made the state of that tick. Otherwise it saw it.
  Step step;
};
using History = std::vector<Call>;

inline std::vector<std::string> names_of(const std::vector<PodPtr>& pods) {
  std::vector<std::string> names;
  names.reserve(pods.size());
  for (const PodPtr& pod : pods) names.push_back(pod->name);
  return names;
}

// Adds what every check counts.
inline void count(const History& history, Preempt preempt, Reached& reached) {
  std::vector<Moment> writes;
  for (const Call& call : history) {
    if (call.writes) writes.push_back(call.returned);
  }
  std::ranges::sort(writes);
  const auto add = [&](std::string_view what, const auto& happened) {
    reached[what] += static_cast<std::size_t>(std::ranges::count_if(history, happened));
  };
  const auto preempted = [](const Call& call) {
    const auto* committed = std::get_if<Committed>(&call.step);
    return committed != nullptr && !committed->victims.empty();
  };
  reached["a call"] += history.size();
  add("forget()", [](const Call& call) { return std::holds_alternative<Forgot>(call.step); });
  add("a binding", [](const Call& call) { return std::holds_alternative<Committed>(call.step); });
  add("an eviction", [&](const Call& call) { return preempted(call) && preempt == Preempt::kEvict; });
  add("a nomination", [&](const Call& call) { return preempted(call) && preempt == Preempt::kNominate; });
  add("an outbid nominee",
      [&](const Call& call) { return preempted(call) && !std::get<Committed>(call.step).outbid.empty(); });
  add("a refusal", [](const Call& call) {
    const auto* decided = std::get_if<Decided>(&call.step);
    return decided != nullptr && decided->refusal;
  });
  add("a write during a verdict", [&](const Call& call) {
    return std::holds_alternative<Asked>(call.step) &&
           std::ranges::lower_bound(writes, call.called) != std::ranges::lower_bound(writes, call.returned);
  });
}

}  // namespace ecache::kit
