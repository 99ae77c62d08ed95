// A scheduler shaped like that of 2018, over our rules: pod by pod, node by node, predicate by predicate.
// Keys, tallies, scores and commits are the core's, as with its cache off. Only the filtering differs.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/api.hpp"
#include "stress/bench/run.hpp"

namespace ecache::bench {

// Of a cache's locks. Each thread counts its own, so that counting adds no contention.
inline thread_local std::size_t locks_taken = 0;

using Reasons = std::uint64_t;  // One bit each. None means that the pod fits.

struct PredicateId {
  std::string_view name;
  std::size_t index;
};

struct Predicate : PredicateId {
  std::function<Reasons(Slot)> evaluate;
};

struct Question {
  std::size_t pod;  // Counts from 0, in the order of the queue.
  std::size_t equivalence_class;
  std::vector<Predicate> predicates;  // Only those that have something to say about this pod.
};

// By itself, the filtering of a scheduler that has no cache.
class Filter {
 public:
  virtual ~Filter() = default;

  virtual void add_node(const std::string& /*name*/, std::size_t /*predicates*/) {}
  virtual void begin(const Question& /*question*/) {}

  // Stops at the first predicate that refuses. Threads may ask about different nodes at once.
  virtual Reasons refuses(const Question& question, Slot node, const std::string& /*name*/) {
    return first_refusal(question, [&](const Predicate& predicate) { return predicate.evaluate(node); });
  }

 protected:
  static Reasons first_refusal(const Question& question, const auto& answer) {
    for (const Predicate& predicate : question.predicates) {
      if (const Reasons reasons = answer(predicate)) return reasons;
    }
    return 0;
  }
};

struct Shape {
  bool tallies = true;   // Without them, a pod affinity predicate walks the cluster's pods for each node.
  unsigned threads = 1;  // They share out the nodes of one pod.
};

// Times putting the pending pods and trying each once.
Run baseline(const Workload& workload, Filter& filter, Shape shape = {});

}  // namespace ecache::bench
