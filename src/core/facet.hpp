// A facet is a part of the cluster that changes apart from the rest: nodes' taints, say, or their used CPU.
// Writers say which facet they changed, and rules say which they read. All invalidation and every wake-up follow from
// matching the one against the other.
//
// Invariant: a facet's value compares, with ==, all that a rule can see of it (PROMISE-READS).
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "core/api.hpp"

namespace ecache {

template <class... Ts>
struct List {};

using NoKey = std::monostate;  // For a rule that treats all pods alike.

// A topic says what a change was about, such as one label of a pod that arrived. It is a hash: two things may share a
// topic, which costs work and never an answer.
using Topic = std::uint32_t;
inline constexpr Topic kAnyTopic = 0;
inline Topic topic_of(std::size_t hash) { return static_cast<Topic>(hash ^ (hash >> 32U)) | 1U; }

// A facet's Key only says which node or object is meant. It has nothing to do with a rule's key.

// A value for each node. Each change to a topical one names its topics, and a rule may follow only some (INV-TOPIC).
template <class V, bool Topical = false>
struct NodeFacet {
  using Key = Slot;
  using Value = V;
  static constexpr bool kPerNode = true, kTopical = Topical;
};

// A node facet whose value is a struct of 64-bit numbers, 0 by default. Rules get a copy of it, and scan it faster.
template <class V>
struct NumbersFacet : NodeFacet<V> {};

// A value for each object. The topic of a change is the object's key (INV-OBJECT).
template <class K, class V>
struct ClusterFacet {
  using Key = K;
  using Value = V;
  static constexpr bool kPerNode = false, kTopical = false;
};

// The facets that every cluster has.
struct Present : NodeFacet<std::uint8_t> {};
struct Name : NodeFacet<std::string> {};

namespace core {
using PodList = std::vector<std::shared_ptr<const PodBase>>;
using Priorities = std::map<std::int32_t, int>;  // How many pods have each.
struct Placed : NodeFacet<PodList> {};           // When a pod is edited in place, this both shrinks and grows.
struct Nominees : NodeFacet<PodList> {};         // The pending pods that room is kept for there.
struct NomineePriorities : ClusterFacet<NoKey, Priorities> {};
}  // namespace core

enum Direction : std::uint8_t { kSame = 0, kGrew = 1, kShrank = 2, kChanged = kGrew | kShrank };

// A filter that reads Shrank<F> promises that only a shrinking of F can make it accept a node that it refused. That
// spares wake-ups (QUEUE-WAKE). Tables still follow both directions.
template <class F>
struct Shrank {};
template <class F>
struct Grew {};

// What a reader depends on. A change hits it if their facets are the same, their directions overlap, and it has the
// change's topic or none.
struct Read {
  std::uint16_t facet;  // Its number.
  bool per_node;
  Direction direction;
  Topic topic;

  bool operator==(const Read&) const = default;
};
using Reads = std::vector<Read>;

// What a writer did.
struct Change : Read {
  Slot node;  // If it is per node.
};

}  // namespace ecache
