// Finds the highest priority of any placed pod that is below a given one.
//
// One sorted list would do, but every pending pod's key would look it up, and so be made again whenever a priority
// first appeared. In a Fenwick tree a key looks up only entries for lower priorities, and pods are placed from the
// highest down.
#pragma once

#include <optional>

#include "rules/events.hpp"

namespace ecache::kube {

// Entry n lists the priorities whose offsets are from n - lowest_bit(n) to n - 1.
inline std::uint64_t offset_of(std::int32_t priority) { return std::int64_t{priority} - INT32_MIN; }
inline std::uint64_t lowest_bit(std::uint64_t n) { return n & -n; }
// Its key. This never maps two numbers to one, and keeps neighbours from sharing a topic.
inline std::uint64_t entry_of(std::uint64_t n) { return mix(0, n); }

// A pod of this priority is placed (+1) or goes (-1).
inline void count_priority(Edit& edit, std::int32_t priority, int sign) {
  const bool was_held = !edit.get<HeldPriorities>(priority).empty();
  count_in<HeldPriorities>(edit, priority, NoKey{}, sign);
  if (was_held && !edit.get<HeldPriorities>(priority).empty()) return;
  for (std::uint64_t n = offset_of(priority) + 1; n <= UINT32_MAX; n += lowest_bit(n))
    count_in<PriorityTree>(edit, entry_of(n), priority, sign);
}

std::optional<std::int32_t> highest_below(std::int32_t priority, const auto& cluster) {
  for (std::uint64_t n = offset_of(priority); n != 0; n -= lowest_bit(n)) {
    const Bag<std::int32_t>& lower = cluster.template get<PriorityTree>(entry_of(n));
    if (!lower.empty()) return std::ranges::max(lower);
  }
  return std::nullopt;
}

}  // namespace ecache::kube
