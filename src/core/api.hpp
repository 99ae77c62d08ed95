// The plain values that go into a scheduler and come out of it. There is no logic here: skim it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ecache {

template <class T>
inline const T kEmpty{};

using Slot = std::uint32_t;      // A node's number. It is used again once nothing is known about the node.
using Revision = std::uint64_t;  // How many changes were ever made to the state, so it never repeats.
using Tick = std::uint64_t;      // How many calls have written to the scheduler, commits included.

// What becomes of a pod that fits nowhere, but would if others were evicted.
enum class Preempt : std::uint8_t {
  kNever,
  kEvict,     // The commit removes the victims, and assumes the pod.
  kNominate,  // The commit keeps the room for the pod, which leaves the queue until forget(). The caller evicts.
};

struct Options {
  bool cache = true;                 // Off: each pod is a class of its own, and no per-node verdict is kept.
  std::size_t budget = 512U << 20U;  // Bytes that the cache may keep.
  std::size_t history = 1U << 15U;   // Changes that the queue may fall behind by and still catch up. At least 1.
  std::size_t hash_mask = ~0UL;      // Applied to the hash of every key. Tests clear it.
  Preempt preempt = Preempt::kNever;
};

// What the core knows of a pod. A profile's Pod derives from it, and compares equal if nothing that matters changed.
struct PodBase {
  std::string name;
  std::string uid{};   // A new one under the same name is a new pod.
  std::string node{};  // Empty while the pod is pending.
  std::int32_t priority = 0;
  std::int64_t created = 0;
  std::string nominated{};  // The node where room is kept for it, while it is pending.

  bool operator==(const PodBase&) const = default;
};

// A pod that may be evicted.
template <class Pod>
struct Victim {
  const Pod* pod;
  bool is_protected = false;  // As by a disruption budget.
};

inline constexpr int kMaxScore = 32767;  // For the total of a feasible node. The least is 0.

// The lowest and highest raw score among the feasible nodes.
template <class Number>
struct RangeOf {
  Number low = std::numeric_limits<Number>::max();
  Number high = std::numeric_limits<Number>::lowest();

  bool operator==(const RangeOf&) const = default;
};
using Range = RangeOf<int>;

struct Refusal {
  struct Reason {
    std::string_view rule;
    std::string text;
    std::size_t nodes;

    bool operator==(const Reason&) const = default;
  };

  std::size_t nodes = 0;  // In the cluster.
  std::vector<Reason> reasons{};

  bool operator==(const Refusal&) const = default;
};

enum class Detail : std::uint8_t { kScores, kRules };

struct NodeDetail {
  std::vector<std::string> reasons;
  std::vector<std::pair<std::string_view, int>> points;  // Weighted, by rule.
};

struct Verdict {
  Tick tick = 0;                                              // It is the verdict of the state after this many writes.
  std::vector<std::pair<std::string, int>> scores{};          // The feasible nodes, by name.
  std::optional<Refusal> refusal{};                           // If there are none.
  std::vector<std::pair<std::string, NodeDetail>> details{};  // With Detail::kRules: every node, by name.
  std::vector<std::string_view> rules{};  // With Detail::kRules: those that have a key for this pod.
  std::string nominated{};                // If it is refused but can preempt: on which node,
  std::vector<std::string> victims{};     // and whom, by name.
};

// Of one attempt: the pod was assumed on a node, or nominated to one, or refused, or none of those because another
// thread's write got in the way.
template <class Pod, class Reservation>
struct Outcome {
  std::shared_ptr<const Pod> pod;
  std::string node{};
  Reservation reservation{};
  std::shared_ptr<const Refusal> refusal{};
  Tick decided = 0;                                   // The node was the best, or none fitted, after this many writes.
  Tick committed = 0;                                 // The write that assumed or nominated the pod.
  std::string nominated{};                            // With Preempt::kNominate, in place of `node`.
  std::vector<std::shared_ptr<const Pod>> victims{};  // By name.
  std::vector<std::shared_ptr<const Pod>> outbid{};   // Lost their nominations; perhaps this pod. Put each without.

  bool placed() const { return !node.empty(); }
};

template <class Pod>
struct Pending {
  std::shared_ptr<const Pod> pod;
  std::shared_ptr<const Refusal> refusal;  // Of its class's last attempt, if that failed.
};

struct Stats {
  std::size_t classes = 0;      // Opened for a pod that arrived or was asked about.
  std::size_t attempts = 0;     // To place a pod.
  std::size_t conflicts = 0;    // Attempts that another thread's write got in the way of.
  std::size_t evaluations = 0;  // One rule on one node.
  std::size_t hits = 0;         // Look-ups that found their class.
  std::size_t evictions = 0;
  std::size_t bytes = 0;  // In the cache now.
};

enum class Until : std::uint8_t { kIdle, kStopped };

}  // namespace ecache
